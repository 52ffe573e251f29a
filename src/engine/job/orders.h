/* Which algorithm an order is for. */
#pragma once

#include "engine/algorithm/algorithm.h"

/* NULL unless the order is safe to run. */
const Algorithm *algorithm_for(const JobOrder *order);
