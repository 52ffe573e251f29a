#include "lda/excerpt.h"

#include "common/ordering.h"
#include "common/random.h"
#include "engine/cpu.h"
#include "engine/sort.h"
#include "lda/text/word_table.h"

/* A few books must not fill an excerpt: topics show in how documents differ. */
#define LEAST_DOCUMENTS 1024

typedef struct Choice {
    const Corpus *whole;
    uint64_t longest;
    double share;
    uint64_t seed;
} Choice;

static uint64_t tokens_taken(const Choice *choice, uint32_t document)
{
    bool is_taken = random_share(choice->seed, document) < choice->share;
    return is_taken ? LESSER(corpus_length(choice->whole, document), choice->longest) : 0;
}

static uint64_t count_taken(const Choice *choice, uint32_t *documents)
{
    uint64_t tokens = 0;
    *documents = 0;
    for (uint32_t document = 0; document < choice->whole->documents; document++) {
        uint64_t taken = tokens_taken(choice, document);
        tokens += taken;
        *documents += taken > 0;
    }
    return tokens;
}

bool excerpt_take(Workspace *host, const Corpus *whole, uint64_t tokens, uint64_t seed,
                  Excerpt *excerpt)
{
    uint64_t longest = tokens / LESSER(whole->documents, LEAST_DOCUMENTS);
    Choice choice = {whole, corpus_tokens(whole) <= tokens ? tokens : longest, 1, seed};
    uint32_t documents;
    choice.share = (double)tokens / (double)GREATER(count_taken(&choice, &documents), 1);
    tokens = count_taken(&choice, &documents);
    Corpus *part = &excerpt->corpus;
    *excerpt = (Excerpt){{.starts = ALLOCATE_ZEROED(host, uint64_t, documents + 1),
                          .words = ALLOCATE(host, uint32_t, tokens)},
                         ALLOCATE(host, uint32_t, tokens)};
    if (!part->starts || !part->words || !excerpt->places)
        return false;
    uint64_t filled = 0;
    for (uint32_t document = 0; document < whole->documents; document++) {
        uint64_t taken = tokens_taken(&choice, document);
        for (uint64_t i = 0; i < taken; i++, filled++) {
            uint64_t place = whole->starts[document] + i * corpus_length(whole, document) / taken;
            excerpt->places[filled] = (uint32_t)place;
            part->words[filled] = whole->words[place];
        }
        if (taken > 0)
            part->starts[++part->documents] = filled;
    }
    return monitor_running(workspace_monitor(host));
}

typedef struct Renumbering {
    uint32_t *words;
    const uint32_t *numbers;
} Renumbering;

static void renumber_token(const Renumbering *renumbering, size_t token)
{
    renumbering->words[token] = renumbering->numbers[renumbering->words[token]];
}
DEFINE_HOST_PASS(INDEX, renumber_token, Renumbering)

uint32_t *corpus_rank_words(Workspace *host, Corpus *corpus, Vocabulary *vocabulary)
{
    const Vocabulary old = *vocabulary;
    uint64_t *order = ALLOCATE(host, uint64_t, old.words.count);
    uint32_t *numbers = ALLOCATE(host, uint32_t, old.words.count);
    const char **spellings = ALLOCATE(host, const char *, old.words.items ? old.words.count : 0);
    vocabulary->frequencies = ALLOCATE(host, uint32_t, old.words.count);
    if (!order || !numbers || !spellings || !vocabulary->frequencies)
        return NULL;
    uint32_t count = 0;
    for (uint32_t word = 0; word < old.words.count; word++) {
        numbers[word] = NO_WORD;
        if (old.frequencies[word] > 0)
            order[count++] = (uint64_t)~old.frequencies[word] << 32 | word;
    }
    if (!sort_items(host, order, count, sizeof *order, compare_keys))
        return NULL;
    for (uint32_t rank = 0; rank < count; rank++) {
        uint32_t word = (uint32_t)order[rank];
        numbers[word] = rank;
        vocabulary->frequencies[rank] = old.frequencies[word];
        if (old.words.items)
            spellings[rank] = old.words.items[word];
    }
    vocabulary->words = (Names){old.words.items ? spellings : NULL, count};
    RELEASE(host, order);
    Renumbering renumbering = {corpus->words, numbers};
    return cpu_renumber_token(host, &renumbering, corpus_tokens(corpus)) ? numbers : NULL;
}
