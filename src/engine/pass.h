/*
 * A pass runs a step, which both devices compile, over many items. A header lists its passes once:
 *
 *     #define EDGE_PASSES(PASS) PASS(INDEX, key_edges, EdgeSort) PASS(INDEX, list_edges, EdgeSort)
 *     EDGE_PASSES(DECLARE_PASS)
 *
 * One .c file gives the list DEFINE_CPU_PASS (engine/cpu.h), and one .cu file DEFINE_GPU_PASS
 * (common/launch.cuh). That makes `cpu_<step>` and `gpu_<step>`, so no two families' steps may
 * share a name. What is written for each device separately is a pair of functions with such names.
 */
#pragma once

#include "engine/input.h"

/* The kinds, by what they run. A family adds a kind with such a signature and its two DEFINEs. */

/* `step(arguments, index)`, for each index below the count. */
#define INDEX_SIGNATURE(name, Type)                                                                \
    bool name(Workspace *workspace, const Type *arguments, size_t count)

/* `step(arguments, span)`. Its entry adds the items to a CPU's task, and to a GPU's thread. */
#define SPAN_SIGNATURE INDEX_SIGNATURE

/* `step(arguments, index)`, by a team of common/team.h. */
#define TEAM_SIGNATURE INDEX_SIGNATURE

/* `step(arguments, chunk, row)`, for each row of an input on the workspace's device. */
#define ROW_SIGNATURE(name, Type)                                                                  \
    bool name(Workspace *workspace, const Type *arguments, const Input *input)

#define DECLARE_PASS(kind, step, Type, ...)                                                        \
    BEGIN_C_LINKAGE                                                                                \
    kind##_SIGNATURE(cpu_##step, Type);                                                            \
    kind##_SIGNATURE(gpu_##step, Type);                                                            \
    END_C_LINKAGE

#ifdef HAVE_CUDA
#define ON_DEVICE(workspace, name) (workspace_is_gpu(workspace) ? gpu_##name : cpu_##name)
#else
#define ON_DEVICE(workspace, name) ((void)(workspace), cpu_##name)
#endif

/* False if the job has stopped. A GPU only queues the work: copies and workspace_finish wait. */
#define RUN_PASS(workspace, name, ...) ON_DEVICE(workspace, name)(workspace, __VA_ARGS__)
