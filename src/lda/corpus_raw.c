#include "lda/corpus_raw.h"

#include <inttypes.h>

#define TASK_WORDS ((uint64_t)1 << 17)

bool refuse_token_count(Monitor *monitor)
{
    return monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED, "Pass a view of part of the table.",
                          "the documents have more than %" PRIu64 " tokens", MAX_CORPUS_TOKENS);
}

bool raw_plan_tasks(RawCorpus *raw)
{
    /* An empty list is some work too, so it counts as a word. */
    size_t max_tasks = (MAX_CORPUS_TOKENS + raw->count) / TASK_WORDS + 1;
    raw->task_starts = ALLOCATE(raw->scratch, uint32_t, LESSER(max_tasks, raw->count) + 1);
    if (!raw->task_starts)
        return false;
    raw->tasks = 0;
    uint64_t words = TASK_WORDS;
    for (uint32_t list = 0; list < raw->count; words += (uint64_t)raw->lengths[list++] + 1)
        if (words >= TASK_WORDS) {
            raw->task_starts[raw->tasks++] = list;
            words = 0;
        }
    raw->task_starts[raw->tasks] = raw->count;
    return true;
}
