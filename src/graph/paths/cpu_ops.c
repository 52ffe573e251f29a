/* The shortest-path passes on CPU threads. */
#include "graph/cpu_arc_pass.h"
#include "graph/paths/ops.h"

PATH_PASSES(DEFINE_CPU_PASS)
