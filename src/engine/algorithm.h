/* What an algorithm is to the engine: rows and parameters in, rows out. */
#pragma once

#include "engine/input.h"

typedef struct Output {
    Chunk rows; /* with nulls, in one allocation on the device */
    JobReport report;
} Output;

typedef struct Algorithm {
    /* Starts in PHASE_BUILD, and may change or release the input. */
    bool (*run)(Input *input, const void *parameters, Output *output);
    uint64_t max_rows;
    uint64_t gpu_pays_from_rows; /* for irregpu.device = auto */
} Algorithm;

extern const Algorithm *const algorithms[ALGORITHM_COUNT];

bool output_allocate(Output *output, Workspace *workspace, uint32_t rows, int columns);
void output_set_method(Output *output, const char *method);

/* Adds a number to the `details` of irregpu_last_job(). */
void output_add_figure(Output *output, const char *name, uint64_t value);
