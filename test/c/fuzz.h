/* What the fuzzers of models share: seeded trials, memory that can run out, and mutations. */
#pragma once

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "common/arena.h"
#include "common/random.h"
#include "jobs.h"

#define USUAL_TRIALS 30000
#define BRIEF_TRIALS 1000
#define POOL_BYTES ((size_t)16 << 20)
#define LONGEST_SPLICE 40

typedef struct Dice {
    uint64_t seed;
    uint64_t throws;
} Dice;

static inline uint32_t roll(Dice *dice, size_t sides)
{
    return (uint32_t)(random_bits(dice->seed, dice->throws++) % sides);
}

#define PICK(dice, array) ((array)[roll(dice, COUNT_OF(array))])

/* Each allocation is apart, so that a sanitizer sees its bounds. */
typedef struct Block {
    struct Block *previous;
    _Alignas(16) char bytes[];
} Block;

typedef struct Trial {
    Dice dice;
    Arena arena;
    Block *last;
    size_t room;
    bool ran_out;
    bool accepted;
} Trial;

/* For the test's own needs, which must not run out. */
static inline void *scratch(Trial *trial, size_t bytes)
{
    Block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        abort();
    block->previous = trial->last;
    trial->last = block;
    return block->bytes;
}

static inline void *allocate(void *context, size_t bytes)
{
    Trial *trial = context;
    trial->ran_out |= bytes > trial->room;
    if (bytes > trial->room)
        return NULL;
    trial->room -= bytes;
    return scratch(trial, bytes);
}

typedef struct Bytes {
    char *start;
    size_t length;
} Bytes;

static inline bool bytes_equal(Bytes a, Bytes b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

static inline const char *check_error(const Error *error)
{
    return strlen(error->code) == 5 && error->message[0] && error->hint[0] ? NULL
                                                                           : "a refusal is unclear";
}

/* The result has exactly its own length, and a terminator if it is text. */
static inline Bytes spliced(Trial *trial, Bytes bytes, size_t at, size_t removed, Bytes added,
                            bool is_text)
{
    removed = LESSER(removed, bytes.length - at);
    Bytes result = {NULL, bytes.length - removed + added.length};
    result.start = scratch(trial, result.length + is_text);
    memcpy(result.start, bytes.start, at);
    memcpy(result.start + at, added.start, added.length);
    memcpy(result.start + at + added.length, bytes.start + at + removed,
           bytes.length - at - removed);
    return result;
}

static inline Bytes mutated_blindly(Trial *trial, Bytes bytes, bool is_text)
{
    Dice *dice = &trial->dice;
    size_t at = roll(dice, bytes.length + 1);
    size_t from = roll(dice, bytes.length + 1);
    size_t length = roll(dice, LONGEST_SPLICE);
    char byte = (char)roll(dice, roll(dice, 2) ? 256 : 8);
    switch (roll(dice, 8)) {
    case 0:
        return spliced(trial, bytes, at, roll(dice, 4) ? length : bytes.length, (Bytes){"", 0},
                       is_text);
    case 1:
        return spliced(trial, bytes, at, roll(dice, 2) * length,
                       (Bytes){bytes.start + from, LESSER(length, bytes.length - from)}, is_text);
    default:
        return spliced(trial, bytes, at, 1, (Bytes){&byte, 1}, is_text);
    }
}

static inline Bytes with_odd_number(Trial *trial, Bytes bytes)
{
    double reals[] = {NAN,   INFINITY, -INFINITY, -0.0,  5e-324,
                      1e-45, FLT_MAX,  -1e39,     1e200, DBL_MAX};
    uint32_t integers[] = {0, 1, 2, 255, 1 << 24, INT32_MAX - 1, INT32_MAX, UINT32_MAX};
    Dice *dice = &trial->dice;
    Bytes added = roll(dice, 2) ? (Bytes){(char *)&PICK(dice, reals), sizeof(double)}
                                : (Bytes){(char *)&PICK(dice, integers), sizeof(uint32_t)};
    return spliced(trial, bytes, roll(dice, bytes.length + 1), added.length, added, false);
}

static inline Bytes mutated(Trial *trial, Bytes bytes)
{
    for (uint32_t changes = 1 + roll(&trial->dice, 3); changes--;)
        bytes = roll(&trial->dice, 2) ? mutated_blindly(trial, bytes, false)
                                      : with_odd_number(trial, bytes);
    return bytes;
}

/* Now and then memory is short, so that those failures are tried too. */
static inline void limit_memory(Trial *trial)
{
    if (roll(&trial->dice, 20) == 0)
        trial->room = roll(&trial->dice, 20000);
}

typedef struct Trials {
    uint64_t first;
    uint64_t count;
} Trials;

/* From the arguments: [--brief | TRIALS [FIRST_TRIAL]]. */
static inline Trials trials_asked(int argc, char **argv)
{
    uint64_t count = argc < 2                          ? USUAL_TRIALS
                     : strcmp(argv[1], "--brief") == 0 ? BRIEF_TRIALS
                                                       : strtoull(argv[1], NULL, 10);
    return (Trials){argc > 2 ? strtoull(argv[2], NULL, 10) : 0, count};
}

static char trial_under_way[128];

/* `make fuzz` has the sanitizers abort. */
static inline void name_trial(int signal_number)
{
    (void)signal_number;
    (void)!write(STDERR_FILENO, trial_under_way, strlen(trial_under_way));
}

static inline void run_trials(const char *name, const char *(*try)(Trial *), uint64_t first,
                              uint64_t count)
{
    const char *fault = NULL;
    uint64_t number = first;
    uint64_t accepted = 0;
    signal(SIGABRT, name_trial);
    fflush(stdout);
    for (; !fault && number < first + count; number++) {
        snprintf(trial_under_way, sizeof trial_under_way, "not ok - %s, trial %" PRIu64 "\n", name,
                 number);
        Trial trial = {.dice = {number, 0}, .arena = {allocate, &trial}, .room = POOL_BYTES};
        fault = try(&trial);
        accepted += trial.accepted;
        for (Block *block; (block = trial.last); free(block))
            trial.last = block->previous;
    }
    char outcome[64];
    if (fault)
        snprintf(outcome, sizeof outcome, "trial %" PRIu64, number - 1);
    else
        snprintf(outcome, sizeof outcome, "%" PRIu64 " of %" PRIu64 " accepted", accepted, count);
    report(name, outcome, fault ? fault : accepted < count / 50 ? "too few to tell" : NULL);
}
