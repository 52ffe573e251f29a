#include "engine/algorithm.h"

#include <stdio.h>

extern const Algorithm shortest_paths;

const Algorithm *const algorithms[ALGORITHM_COUNT] = {
    [ALGORITHM_SHORTEST_PATHS] = &shortest_paths,
};

bool output_allocate(Output *output, Workspace *workspace, uint32_t rows, int columns)
{
    void *memory = workspace_allocate(workspace, chunk_bytes(rows, columns, true));
    if (!memory)
        return false;
    output->rows = chunk_over(memory, rows, columns, true);
    output->rows.rows = rows;
    output->report.rows = rows;
    output->report.columns = columns;
    return true;
}

void output_set_method(Output *output, const char *method)
{
    snprintf(output->report.method, sizeof output->report.method, "%s", method);
}

void output_add_figure(Output *output, const char *name, uint64_t value)
{
    if (output->report.figure_count == MAX_FIGURES)
        return;
    Figure *figure = &output->report.figures[output->report.figure_count++];
    snprintf(figure->name, sizeof figure->name, "%s", name);
    figure->value = (int64_t)value;
}
