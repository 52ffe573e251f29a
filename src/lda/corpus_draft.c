#include "lda/corpus_draft.h"

#include <inttypes.h>

#define TASK_WORDS ((uint64_t)1 << 17)

bool refuse_token_count(Monitor *monitor)
{
    return monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED, "Pass a view of part of the table.",
                          "the documents have more than %" PRIu64 " tokens", MAX_CORPUS_TOKENS);
}

bool draft_deal(Draft *draft)
{
    /* An empty list is some work too, so it counts as a word. */
    size_t most_tasks = (MAX_CORPUS_TOKENS + draft->count) / TASK_WORDS + 1;
    draft->task_starts = ALLOCATE(draft->scratch, uint32_t, LESSER(most_tasks, draft->count) + 1);
    if (!draft->task_starts)
        return false;
    draft->tasks = 0;
    uint64_t words = TASK_WORDS;
    for (uint32_t list = 0; list < draft->count; words += (uint64_t)draft->lengths[list++] + 1)
        if (words >= TASK_WORDS) {
            draft->task_starts[draft->tasks++] = list;
            words = 0;
        }
    draft->task_starts[draft->tasks] = draft->count;
    return true;
}
