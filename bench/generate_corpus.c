/*
 * Writes documents drawn from an LDA model, as lines of an id, a tab and the text. There are 1,000
 * topics over 100,000 words with Zipf's frequencies, and 333 tokens a document on average.
 *
 *   generate_corpus FIRST END
 */
#include <math.h>

#include "common/random.h"
#include "copy_format.h"

enum { TOPICS = 1000, WORDS = 100000, CELLS_PER_STICK = 8, LONGEST_WORD = 9 };
enum { LENGTH_SEED = 1, TOKEN_SEED, DOCUMENT_SEED, TOPIC_SEED, SPELLING_SEED };

/* The sums of the Dirichlet parameters: alpha is 0.02, and beta 0.01 on average. */
#define DOCUMENT_CONCENTRATION 20.0
#define TOPIC_CONCENTRATION 1000.0
#define MEAN_LENGTH (1000.0 / 3)
#define LENGTH_SIGMA 0.5

static double uniform(uint64_t bits)
{
    return (double)(bits >> 11 | 1) * 0x1p-53;
}

/*
 * A draw from the Dirichlet process that `process` names: random bits, which repeat as its atoms
 * do. Its sticks are the gaps of a Poisson process under an exponential, so it needs no memory.
 */
static uint64_t draw_atom(uint64_t process, double concentration, uint64_t bits)
{
    uint64_t cell = (uint64_t)(-log(uniform(bits)) * concentration * CELLS_PER_STICK);
    while (cell > 0 && random_bits(process, cell) % CELLS_PER_STICK != 0)
        cell--;
    return random_bits(process, cell);
}

static uint32_t zipf_rank(uint64_t bits)
{
    return (uint32_t)lround(0.5 * exp(uniform(bits) * log(2.0 * WORDS + 1)));
}

/* Four letters tell the words apart, and up to five more give them the lengths of English. */
static void write_word(uint32_t rank)
{
    const uint32_t four_letters = 26 * 26 * 26 * 26;
    uint64_t more = random_bits(SPELLING_SEED, rank);
    uint64_t letters = (uint64_t)rank * 104729 % four_letters + (more >> 32) * four_letters;
    for (uint64_t i = 0; i < 4 + more % (LONGEST_WORD - 3); i++, letters /= 26)
        putchar_unlocked('a' + (int)(letters % 26));
}

static void write_document(uint64_t id)
{
    double normal = sqrt(-2 * log(uniform(random_bits(LENGTH_SEED, 2 * id)))) *
                    cos(2 * M_PI * uniform(random_bits(LENGTH_SEED, 2 * id + 1)));
    long length = lround(MEAN_LENGTH * exp(LENGTH_SIGMA * (normal - LENGTH_SIGMA / 2)));
    uint64_t draws = random_bits(TOKEN_SEED, id);
    printf("%llu", (unsigned long long)id);
    for (long token = 0; token < length; token++) {
        uint64_t topic = draw_atom(random_bits(DOCUMENT_SEED, id), DOCUMENT_CONCENTRATION,
                                   random_bits(draws, 2 * token)) /
                         CELLS_PER_STICK % TOPICS;
        putchar_unlocked(token ? ' ' : '\t');
        write_word(zipf_rank(draw_atom(random_bits(TOPIC_SEED, topic), TOPIC_CONCENTRATION,
                                       random_bits(draws, 2 * token + 1))));
    }
    putchar_unlocked('\n');
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: generate_corpus FIRST END\n", stderr);
        return EXIT_FAILURE;
    }
    for (uint64_t id = strtoull(argv[1], NULL, 10); id < strtoull(argv[2], NULL, 10); id++)
        write_document(id);
    return exit_status();
}
