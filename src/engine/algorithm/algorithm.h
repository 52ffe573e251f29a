/*
 * What an algorithm is to the engine. It names its inputs, says which of them it wants prepared,
 * and has a function that turns them into a result. The engine does the rest: it receives the
 * inputs, chooses the device, keeps what is prepared for later jobs, and hands out the rows.
 */
#pragma once

#include "engine/dictionary.h"
#include "engine/result.h"

BEGIN_C_LINKAGE

/* What a job gives its algorithm. */
typedef struct Assignment {
    const void *parameters;
    Input inputs[MAX_INPUTS];
    void *prepared[MAX_INPUTS]; /* for the inputs that are wanted so */
    void *unpacked;             /* left by `estimate` for `run` */
    Workspace *host;
    Workspace *device;       /* NULL until the device is chosen; on the CPU, still not `host` */
    Workspace *on_cpu;       /* what `device` is, or would be, on the CPU */
    bool may_leave_gpu;      /* for that, if `run` finds its question too small */
    const void *index;       /* see indexes.h */
    int indexed_input;       /* the one that an index is of */
    struct Account *account; /* these four are the engine's */
    struct Resident *residents[MAX_INPUTS];
    struct Resident *index_resident;
    bool has_awaited_index;
    bool is_frugal;          /* see Retry */
    bool has_other_encoding; /* the text of its inputs is not in UTF-8 */
    AlgorithmId algorithm;   /* for several that share their `run` */
    JobReport report;
    Error notices[MAX_NOTICES];
} Assignment;

/* An older version of a prepared thing, and how its input has changed since. */
typedef struct Revision {
    const void *base;
    Block *holding; /* the base's memory, for workspace_share */
    /* For each of the base's parts, its index now, or NO_PART if its rows are to be replaced. */
    const uint16_t *new_parts;
    uint32_t old_part_count;
    /* For each word of the base's dictionary, its number now. NULL if none has changed. */
    const uint32_t *new_words;
    size_t old_word_count;
    uint64_t rows; /* those that are kept, and the input's */
} Revision;

/*
 * Something that is made from one input and stays resident, such as a graph. Every algorithm that
 * wants the same type of the same input shares it, so none may change it.
 */
typedef struct PreparedType {
    const char *name; /* as irregpu_resident shows it */
    /*
     * Uses up the input. The assignment has workspaces of its own, and all that is left in them
     * stays resident. Parameters that matter must be in the key that the backend gives.
     */
    void *(*prepare)(Assignment *assignment, Input *input);
    /*
     * Optional. Makes the same from a base, and an input that has only the rows of the parts that
     * have changed. If it returns NULL while the job is running, the job starts again without a
     * base.
     */
    void *(*revise)(Assignment *assignment, Input *input, const Revision *revision);
    Relocation *relocate; /* without it, a thing on a GPU cannot be parked, and is only evicted */
} PreparedType;

/*
 * Makes something from a prepared thing, such as a graph's reverse, in the same way. If it has no
 * memory on a GPU, it outlasts the parking of that thing, and so must not point at any.
 */
typedef void *Derivation(Assignment *assignment, const void *prepared);

typedef enum InputForm {
    NOT_TAKEN,
    ONE_VALUE,
    DEVICE_ROWS,  /* on the device by the time of `run`; numbers go there as they come */
    HOST_ROWS,    /* `estimate` uses them up */
    STREAMED_ROWS /* given to the result's `take_rows`, after `run` */
} InputForm;

typedef struct InputRule {
    const char *name;
    InputForm form;
    uint64_t max_rows;
    const PreparedType *prepared_as; /* optional */
    bool is_optional;
} InputRule;

/* For `gpu_pays_from`: the algorithm runs on the CPU whatever irregpu.device says. */
#define ONLY_ON_CPU UINT64_MAX

typedef struct Algorithm {
    InputRule inputs[MAX_INPUTS];
    /* Whether the order's parameters and shapes are safe to run. See accept.h. */
    bool (*accepts)(const JobOrder *order);
    /*
     * Optional. Unpacks the inputs that are not prepared, before the device is chosen, and may
     * change `work`, which starts as the rows of the first. Rows with text, lists or blobs are on
     * the host, and what those cells point at is freed afterwards.
     */
    bool (*estimate)(Assignment *assignment, uint64_t *work);
    JobResult *(*run)(Assignment *assignment);
    uint64_t
        gpu_pays_from; /* the work from which `auto` takes a GPU, by the crossover benchmarks */
    /* Optional. The least memory that it needs for each unit of work, beside its inputs. */
    uint32_t (*least_bytes)(const JobOrder *order);
} Algorithm;

/*
 * Returns what is derived from a prepared input. It is made once for all jobs, and may be evicted
 * when none is using it. Waiting for another job to make it can be cancelled. NULL on failure.
 */
void *assignment_derive(Assignment *assignment, int input, Derivation *derivation);

/* The same for a thing that also depends on something else, which the tag stands for. */
void *assignment_derive_tagged(Assignment *assignment, int input, Derivation *derivation,
                               uint64_t tag);

/*
 * The same for a thing on the host that does not point into the prepared one, and that depends only
 * on what two serial numbers stand for. Later versions with those numbers take it over.
 */
void *assignment_derive_lasting(Assignment *assignment, int input, Derivation *derivation,
                                uint64_t serial, uint64_t other_serial);

/* A key from the first input for a message, quoted and clipped if it is text. */
typedef struct IdSpelling {
    char text[72];
} IdSpelling;
IdSpelling assignment_spell(const Assignment *assignment, int64_t id);
IdSpelling spell_word(const char *word);

/* Writes a cell of the first input's integers or text, as a result's `spell` does. */
char *assignment_write_key(const Assignment *assignment, int column, int64_t cell, char *text);
size_t assignment_longest_key(const Assignment *assignment);

void assignment_add_notice(Assignment *assignment, const Error *notice);
void assignment_set_method(Assignment *assignment, const char *method);

/* Sets a number in the `details` of irregpu_last_job(). */
void assignment_set_detail(Assignment *assignment, const char *name, uint64_t value);
void assignment_set_real_detail(Assignment *assignment, const char *name, double value);

END_C_LINKAGE
