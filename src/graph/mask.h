#pragma once

#include "graph/ops.h"

/* Like GraphOps.settle, but takes negative costs too, and then also sets the parents. */
Settle mask_settle;
