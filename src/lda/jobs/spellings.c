/*
 * Lists the different words of some documents, as bytes, each word ended by a NUL. Only a backend
 * has the dictionaries that stem them, and with this list it stems each word once.
 */
#include <string.h>

#include "engine/algorithm/accept.h"
#include "lda/corpus/corpus.h"
#include "lda/parameters.h"

static bool unpack(Assignment *assignment, uint64_t *work)
{
    (void)work;
    Input *input = &assignment->inputs[LDA_DOCUMENTS];
    const DocumentColumns *columns = assignment->parameters;
    TextRules rules = {.config = ""};
    assignment->unpacked = ALLOCATE(assignment->host, Names, 1);
    if (!assignment->unpacked || !take_text_rules(assignment, &rules) ||
        !corpus_spellings(assignment, input, *columns, &rules, assignment->unpacked))
        return false;
    input_release(input);
    return true;
}

static JobResult *list_spellings(Assignment *assignment)
{
    const Names *spellings = assignment->unpacked;
    size_t bytes = 0;
    for (uint32_t i = 0; i < spellings->count; i++)
        bytes += strlen(spellings->items[i]) + 1;
    JobResult *result = result_of_bytes(assignment->host, bytes);
    if (!result)
        return NULL;
    char *next = result_bytes(result);
    for (uint32_t i = 0; i < spellings->count; i++)
        next = stpcpy(next, spellings->items[i]) + 1;
    return result;
}

static bool accepts_listing(const JobOrder *order)
{
    return is_result_shape(&order->output, 1, 0);
}

const Algorithm lda_spellings = {
    .inputs = {[LDA_DOCUMENTS] = {"documents", HOST_ROWS, .max_rows = MAX_DOCUMENT_ROWS},
               [LDA_RULES] = {"text rules", .form = ONE_VALUE}},
    .accepts = accepts_listing,
    .estimate = unpack,
    .run = list_spellings,
    .gpu_pays_from = ONLY_ON_CPU,
};
