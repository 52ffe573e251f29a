/* From a call's arguments and options to what a search is asked for. */
#pragma once

#include "hough/parameters.h"
#include "pg/job/request.h"

typedef enum Search { SEARCH_SHAPES, SEARCH_LINES, SEARCH_CIRCLES } Search;

/* How many arguments a search has, beside its inputs, their columns and the options. */
int search_argument_count(Search search);
ResultColumns search_result(Search search);

HoughParameters search_parameters(Search search, bool of_points, const NullableDatum *arguments,
                                  NullableDatum options);
