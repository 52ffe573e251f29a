/* What each device does for the two Jacobi methods. */
#pragma once

#include "poisson/jacobi_steps.h"
#include "poisson/problem.h"

BEGIN_C_LINKAGE

typedef struct Relaxer {
    const Problem *problem;
    Relaxation pass;
    void *plan; /* the device's own, made by its first call */
} Relaxer;

/* Runs sweeps or cycles. Each swaps the pass's two buffers, so the values end in `from`. */
bool cpu_relax(Relaxer *relaxer, uint64_t count);
bool gpu_relax(Relaxer *relaxer, uint64_t count);

/* Must be called after a failure too. */
void cpu_relaxer_close(Relaxer *relaxer);
void gpu_relaxer_close(Relaxer *relaxer);

static inline void swap_buffers(Relaxation *pass)
{
    double *from = pass->from;
    pass->from = pass->to;
    pass->to = from;
}

END_C_LINKAGE
