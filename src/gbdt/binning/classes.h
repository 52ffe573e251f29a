/* What a label means: a value, or one of some classes. */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "gbdt/parameters.h"

/* The names among a training job's arguments. */
typedef struct ClassNames {
    const char *positive; /* or NULL */
    Names weighted;
    Names order;
} ClassNames;

/* Sets the model's objective, classes and number of outputs, from the training labels. */
bool choose_classes(Assignment *assignment, const ClassNames *names, const Value *labels,
                    size_t rows, Model *model);

/* The class that an option names. Fails the job, and returns -1, if there is none. */
int class_named(Monitor *monitor, const Model *model, const char *option, const char *name);

/* A label's key is its value. For text it is the number of its word, or once encoded, its class. */
typedef struct ClassKey {
    double key;
    int number;
} ClassKey;

typedef struct ClassIndex {
    uint32_t count;
    ClassKey keys[MAX_CLASSES]; /* ascending */
} ClassIndex;

void class_index_build(ClassIndex *index, const Model *model);

static inline uint32_t class_index_place(const ClassIndex *index, double key)
{
    uint32_t place = 0;
    for (uint32_t count = index->count; count > 1; count -= count / 2)
        place += index->keys[place + count / 2 - 1].key < key ? count / 2 : 0;
    return place + (index->count && index->keys[place].key < key);
}

/* -1 if the key is of no class. */
static inline int class_index_find(const ClassIndex *index, double key)
{
    uint32_t place = class_index_place(index, key);
    return place < index->count && index->keys[place].key == key ? index->keys[place].number : -1;
}
