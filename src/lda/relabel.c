#include "lda/relabel.h"

#include "engine/cpu.h"
#include "engine/sort.h"

RELABELLING_PASSES(DEFINE_CPU_PASS)

static int compare_rules(const void *left, const void *right)
{
    const WordRule *a = left;
    const WordRule *b = right;
    return COMPARE_OR(a->word, b->word, COMPARE(a->key, b->key));
}

bool rule_book_make(Workspace *host, WordRule *rules, size_t count, uint32_t word_count,
                    uint32_t topic_count, RuleBook *book)
{
    *book = (RuleBook){word_count, topic_count, ALLOCATE_ZEROED(host, uint32_t, word_count + 1),
                       ALLOCATE(host, uint64_t, count), ALLOCATE(host, uint16_t, topic_count)};
    if (!book->rule_starts || !book->rules || !book->otherwise ||
        !sort_items(host, rules, count, sizeof *rules, compare_rules))
        return false;
    for (size_t i = 0; i < count; i++) {
        book->rules[i] = rules[i].key;
        book->rule_starts[rules[i].word + 1]++;
    }
    for (uint32_t topic = 0; topic < topic_count; topic++)
        book->otherwise[topic] = (uint16_t)topic;
    uint32_t total;
    return workspace_accumulate(host, book->rule_starts, word_count + 1, &total);
}

void rule_book_release(Workspace *host, const RuleBook *book)
{
    RELEASE(host, book->rule_starts, book->rules, book->otherwise);
}

bool relabelling_upload(Workspace *device, const RuleBook *book, Relabelling *relabelling)
{
    *relabelling =
        (Relabelling){UPLOAD(device, uint32_t, book->rule_starts, book->word_count + 1),
                      UPLOAD(device, uint64_t, book->rules, book->rule_starts[book->word_count]),
                      UPLOAD(device, uint16_t, book->otherwise, book->topic_count)};
    return relabelling->rule_starts && relabelling->rules && relabelling->otherwise;
}

void relabelling_release(Workspace *device, Relabelling *relabelling)
{
    RELEASE(device, relabelling->rule_starts, relabelling->rules, relabelling->otherwise);
    *relabelling = (Relabelling){0};
}
