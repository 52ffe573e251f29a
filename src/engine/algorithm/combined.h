/*
 * A thing that is made from several prepared inputs, such as a graph with its turn restrictions. It
 * is resident as a prepared thing is: it has versions, and it can have an index. It may outlast
 * those inputs, and so must not point into them.
 */
#pragma once

#include "common/hash.h"
#include "engine/algorithm/algorithm.h"

typedef struct CombinedType {
    const char *name; /* as irregpu_resident shows it */
    Derivation *make; /* it is given the combination's context */
    /* Makes the same from an older one of its lineage, whose memory it may share. */
    void *(*revise)(Assignment *assignment, const void *older, Block *holding);
    Relocation *relocate;
} CombinedType;

typedef struct Combination {
    const CombinedType *type;
    const void *context;
    uint64_t shaping; /* stands for the parameters that it depends on */
    uint64_t version; /* for anything else that can differ while the inputs' keys are equal */
    Digest
        lineage; /* with the shaping, equal only for things that can be revised into each other */
} Combination;

/*
 * Combines all the job's prepared inputs. The thing then takes the place of this one of them, and
 * is what the job's index is of. NULL on failure.
 */
void *assignment_combine(Assignment *assignment, int input, Combination combination);
