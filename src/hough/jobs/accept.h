/* Whether an order for a search or a drawing is one that a backend could have given. */
#pragma once

#include "common/protocol.h"

bool accepts_picture_search(const JobOrder *order);
bool accepts_scan(const JobOrder *order);
bool accepts_point_search(const JobOrder *order);
bool accepts_drawing(const JobOrder *order);
