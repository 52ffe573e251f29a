/* From a call's arguments and options to what a search is asked for. */
#pragma once

#include "hough/parameters.h"
#include "pg/arguments/arguments.h"
#include "pg/job/request.h"

typedef enum Search { SEARCH_SHAPES, SEARCH_LINES, SEARCH_CIRCLES } Search;

ResultColumns search_result(Search search);

HoughParameters search_parameters(Search search, bool of_points, const Call *call);
