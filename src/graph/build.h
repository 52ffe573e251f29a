#pragma once

#include "graph/ops.h"

/* Uses up the input. Rows that give no arc are counted in `notice`. */
bool graph_build(Input *input, const EdgeLayout *layout, Graph *graph, Error *notice);
