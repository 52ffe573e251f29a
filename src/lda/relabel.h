/* Rules that move tokens to other topics, word by word (see relabel_steps.h). */
#pragma once

#include "lda/relabel_steps.h"

typedef struct WordRule {
    uint64_t key;
    uint32_t word;
} WordRule;

/* The threshold below which so great a share of the tokens' numbers fall. */
static inline uint32_t threshold_of(double share)
{
    return (uint32_t)(LESSER(GREATER(share, 0.0), 1.0) * ALWAYS);
}

/* On the host. The rules are reordered. Tokens that follow none stay, until `otherwise` is set. */
typedef struct RuleBook {
    uint32_t word_count;
    uint32_t topic_count;
    uint32_t *rule_starts;
    uint64_t *rules;
    uint16_t *otherwise;
} RuleBook;

bool rule_book_make(Workspace *host, WordRule *rules, size_t count, uint32_t word_count,
                    uint32_t topic_count, RuleBook *book);
void rule_book_release(Workspace *host, const RuleBook *book);

bool relabelling_upload(Workspace *device, const RuleBook *book, Relabelling *relabelling);
void relabelling_release(Workspace *device, Relabelling *relabelling);
