/* The passes of arc_pass.h on the CPU's threads. */
#pragma once

#include "engine/cpu.h"
#include "graph/arc_pass.h"

static inline uint32_t tail_of(const Graph *graph, size_t arc)
{
    uint32_t next = 1;
    BISECT(next, graph->vertex_count, middle, graph->first_arc[middle] <= arc);
    return next - 1;
}

/* Tasks are runs of arcs, not of vertices, so a hub is shared between threads. */
#define DEFINE_CPU_ARC_PASS(step, Type, test)                                                      \
    static void step##_task(const void *context, size_t task)                                      \
    {                                                                                              \
        const Pass *pass = context;                                                                \
        const Type arguments = *(const Type *)pass->arguments;                                     \
        const Graph *graph = pass->items;                                                          \
        uint32_t base = task / pass->count * graph->vertex_count;                                  \
        Range range = task_range(task % pass->count, CPU_GRAIN, graph->arc_count);                 \
        for (uint32_t arc = range.begin, tail = tail_of(graph, arc); arc < range.end; tail++) {    \
            uint32_t end = LESSER(graph->first_arc[tail + 1], range.end);                          \
            for (arc = test(&arguments, base + tail) ? arc : end; arc < end; arc++)                \
                step(&arguments, base, base + tail, arc);                                          \
        }                                                                                          \
    }                                                                                              \
    ARC_SIGNATURE(cpu_##step, Type)                                                                \
    {                                                                                              \
        size_t tasks = divide_up(graph->arc_count, CPU_GRAIN);                                     \
        return parallel_for(workspace_monitor(workspace), lanes * tasks, step##_task,              \
                            &(Pass){arguments, graph, tasks});                                     \
    }
