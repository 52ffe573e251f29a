/* A document's bag of words against the C library's sort, for every width of the radix's digits. */
#include <stdlib.h>

#include "common/ordering.h"
#include "common/random.h"
#include "jobs.h"
#include "lda/model/mixture.h"

#define MAX_TOKENS 10000

static bool makes_the_bag(uint32_t tokens, uint32_t vocabulary)
{
    static uint32_t words[MAX_TOKENS], sorted[MAX_TOKENS];
    static BagItem bag[MAX_TOKENS];
    for (uint32_t i = 0; i < tokens; i++)
        words[i] = sorted[i] = random_bits(tokens, i) % vocabulary;
    qsort(sorted, tokens, sizeof *sorted, compare_numbers);
    uint32_t items = bag_of_words(words, tokens, bag);
    uint32_t next = 0;
    for (uint32_t i = 0; i < items; i++) {
        uint32_t first = next;
        while (next < tokens && sorted[next] == bag[i].word)
            next++;
        if (next == first || bag[i].count != next - first)
            return false;
    }
    return next == tokens;
}

int main(void)
{
    bool is_right = true;
    for (uint32_t tokens = 0; tokens <= MAX_TOKENS; tokens += 1 + tokens / 3)
        for (uint32_t vocabulary = 1; vocabulary <= MAX_VOCABULARY; vocabulary *= 2)
            is_right &= makes_the_bag(tokens, vocabulary);
    report("bags", "they have each word once, in order", is_right ? NULL : "another bag");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
