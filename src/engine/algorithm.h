/* What an algorithm is to the engine: rows in, something built from them, and rows out. */
#pragma once

#include "engine/dictionary.h"
#include "engine/job/resident.h"

/* What a job gives its algorithm. */
typedef struct Assignment {
    const void *parameters;
    const char *arguments; /* 8-byte cells first; in a text job, offsets of strings in here */
    size_t argument_bytes;
    const char *pattern; /* for `build`, if the input is this one value */
    size_t pattern_bytes;
    double expected_rows;
    const RowShape *shape;
    const Dictionary *dictionary; /* NULL unless the input has text */
    void *unpacked;               /* left by the algorithm's `unpack` for its `build` */
    uint64_t unpacked_rows;       /* if `unpack` sets it, this decides the device */
    size_t longest_text;          /* in the result; set by `start` */
    Workspace *device;
    Workspace *host;
    Resident *resident;
    JobReport report;
    Error notices[MAX_NOTICES];
} Assignment;

typedef struct Algorithm {
    /* Whether the order's parameters and shapes are safe to run. See accept.h. */
    bool (*accepts)(const JobOrder *order);
    /* Optional. Comes before all else, and sets `unpacked_rows`, which then decides the device. */
    bool (*unpack_arguments)(Assignment *assignment);
    /* Optional. Sees an input with a heap on the host: text numbered, lists and blobs there. */
    bool (*unpack)(Assignment *assignment, Input *input);
    /* Uses up the input. All that is then left in the two workspaces stays resident. */
    void *(*build)(Assignment *assignment, Input *input);
    /* Returns a result, allocated from the host workspace. Without it, what was built is one. */
    void *(*start)(Assignment *assignment, void *built);
    /*
     * Optional, and a pair. The input is then the pattern, and the rows come after `start`: some
     * chunks at a time, in no order, on the host, and only for the length of the call.
     */
    bool (*take_rows)(void *result, const Chunk *chunks, size_t count);
    bool (*end_rows)(void *result);
    /*
     * Optional, and a pair: without them the result is a StoredRows. The first writes the next
     * rows, up to batch->rows of them, and lowers that to the number written.
     */
    bool (*next_rows)(void *result, Chunk *batch, bool *is_last);
    void (*rewind)(void *result);
    /* Optional. Writes the text that a result's cell stands for. Returns the place of its NUL. */
    char *(*spell)(const void *result, int column, int64_t cell, char *text);
    bool unpacks_numbers; /* `unpack` also sees an input without a heap */
    uint64_t max_rows;
    uint64_t gpu_pays_from_rows; /* for irregpu.device = auto, by the crossover benchmarks */
} Algorithm;

extern const Algorithm *const algorithms[ALGORITHM_COUNT];

/* An argument as an id. A string that the input lacks gets a negative one of its own. */
int64_t assignment_id(const Assignment *assignment, size_t cell);

/* The string behind an id, in a text job. */
const char *assignment_word(const Assignment *assignment, int64_t id);

/* The longest that assignment_word can return. */
size_t assignment_longest_word(const Assignment *assignment);

/* Writes a cell of an input's column of integers or text, as an Algorithm's `spell` does. */
char *assignment_write_key(const Assignment *assignment, int column, int64_t cell, char *text);
size_t assignment_longest_key(const Assignment *assignment);

/* An id for a message, quoted and clipped if it is text. */
typedef struct IdSpelling {
    char text[72];
} IdSpelling;
IdSpelling assignment_spell(const Assignment *assignment, int64_t id);
IdSpelling spell_word(const char *word);

void assignment_add_notice(Assignment *assignment, const Error *notice);
void assignment_set_method(Assignment *assignment, const char *method);

/* Sets a number in the `details` of irregpu_last_job(). */
void assignment_set_detail(Assignment *assignment, const char *name, uint64_t value);
void assignment_set_real_detail(Assignment *assignment, const char *name, double value);
