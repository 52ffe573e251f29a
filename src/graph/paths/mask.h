#pragma once

#include "graph/paths/ops.h"

Settle mask_settle;
