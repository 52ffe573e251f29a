#pragma once

#include "graph/ops.h"

Settle mask_settle;
