/* Whether an order for shortest paths is one that a backend could have given. */
#pragma once

#include "common/protocol.h"

bool accepts_paths(const JobOrder *order);
