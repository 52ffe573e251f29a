/* The graph passes on CPU threads. */
#include "engine/cpu.h"
#include "graph/cpu_arc_pass.h"
#include "graph/ops.h"

typedef struct SurveyPass {
    const Chunk *chunks;
    EdgeLayout layout;
    Survey *surveys;
} SurveyPass;

static void survey_chunk(const SurveyPass *pass, size_t task)
{
    const Chunk *chunk = &pass->chunks[task];
    Survey survey = empty_survey();
    for (uint32_t row = 0; row < chunk->rows; row++)
        survey_row(&survey, &pass->layout, chunk, row);
    pass->surveys[task] = survey;
}
DEFINE_HOST_PASS(TEAM, survey_chunk, SurveyPass)

bool cpu_survey_chunks(Workspace *workspace, const Input *input, const EdgeLayout *layout,
                       Survey *surveys)
{
    return cpu_survey_chunk(workspace, &(SurveyPass){input->chunks, *layout, surveys},
                            input->chunk_count);
}

/*
 * Each vertex is owned by one thread, which can then update it without atomics. Every owner reads
 * all the rows and picks out the ends that are its own. Up to this many owners, that reading is
 * cheap beside the scattered writes that follow.
 */
#define MAX_OWNERS 16
#define OWNED_RUN_BITS 8 /* so that owners seldom write to the same cache line */
#define PICK_ROWS 2048

typedef struct EndPass {
    const Build *build;
    const Input *input;
    uint32_t owners;
} EndPass;

static uint32_t pick_own_rows(const Value *ends, Range rows, uint32_t owner, uint32_t owners,
                              uint32_t *picked)
{
    uint32_t count = 0;
    for (size_t row = rows.begin; row < rows.end; row++) {
        uint32_t scattered = ((uint32_t)ends[row].integer >> OWNED_RUN_BITS) * 0x9e3779b9U;
        picked[count] = row;
        count += ((uint64_t)scattered * owners) >> 32 == owner;
    }
    return count;
}

typedef void EndStep(const Build *build, const Chunk *chunk, uint32_t row, int end);

PORTABLE void visit_own_ends(const EndPass *pass, uint32_t owner, EndStep step)
{
    const Build build = *pass->build;
    Monitor *monitor = workspace_monitor(pass->input->workspace);
    for (size_t i = 0; i < pass->input->chunk_count && monitor_running(monitor); i++) {
        const Chunk chunk = pass->input->chunks[i];
        for (size_t batch = 0; batch * PICK_ROWS < chunk.rows; batch++)
            for (int end = EDGE_SOURCE; end <= last_tail_end(&build.layout); end++) {
                uint32_t picked[PICK_ROWS];
                uint32_t count = pick_own_rows(chunk_value(&chunk, end, 0),
                                               task_range(batch, PICK_ROWS, chunk.rows), owner,
                                               pass->owners, picked);
                for (uint32_t k = 0; k < count; k++)
                    step(&build, &chunk, picked[k], end);
            }
    }
}

#define DEFINE_CPU_END_PASS(step, Type)                                                            \
    static void step##_task(const void *context, size_t owner)                                     \
    {                                                                                              \
        visit_own_ends(context, owner, step);                                                      \
    }                                                                                              \
    END_SIGNATURE(cpu_##step, Type)                                                                \
    {                                                                                              \
        uint32_t owners = LESSER(LESSER(threads_limit(), MAX_OWNERS), input->chunk_count);         \
        return parallel_for(workspace_monitor(workspace), owners, step##_task,                     \
                            &(EndPass){arguments, input, owners});                                 \
    }

GRAPH_PASSES(DEFINE_CPU_PASS)
