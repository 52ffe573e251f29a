/* The smoother on the CPU: a tile is a task, and stays in the core's own cache. */
#include "engine/cpu.h"
#include "poisson/multigrid/smoother.h"

#define TASK_NAME(stage, is_1d, is_finest, varies) smooth_##stage##is_1d##is_finest##varies

/*
 * Far from any residual, a correction decays to subnormal floats. Arithmetic on those takes about a
 * hundred clock cycles, so they are flushed to 0.
 */
#ifdef __SSE__
#include <xmmintrin.h>
#define FLOAT_MODE() _mm_getcsr()
#define SET_FLOAT_MODE(mode, flushes) _mm_setcsr((mode) | ((flushes) ? _MM_FLUSH_ZERO_ON : 0))
#else
#define FLOAT_MODE() 0
#define SET_FLOAT_MODE(mode, flushes) ((void)(mode))
#endif

#define DEFINE_TASK(...)                                                                           \
    static VECTORIZED void TASK_NAME(__VA_ARGS__)(const void *context, size_t task)                \
    {                                                                                              \
        const Smoothing pass = *(const Smoothing *)context;                                        \
        OwnCells cells;                                                                            \
        SharedCells shared;                                                                        \
        unsigned mode = FLOAT_MODE();                                                              \
        SET_FLOAT_MODE(mode, true);                                                                \
        smooth_tile(&pass, task, (Variant){__VA_ARGS__}, &cells, &shared);                         \
        SET_FLOAT_MODE(mode, false);                                                               \
    }
FOR_EACH_VARIANT(DEFINE_TASK)

#define LIST_TASK(...) [VARIANT_NUMBER(__VA_ARGS__)] = TASK_NAME(__VA_ARGS__),

bool cpu_smooth(Workspace *workspace, const Smoothing *pass)
{
    static const Task tasks[] = {FOR_EACH_VARIANT(LIST_TASK)};
    return parallel_for(workspace_monitor(workspace), smoother_tiles(pass),
                        tasks[variant_number(pass)], pass);
}
