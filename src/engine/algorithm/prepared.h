/* Builds what stays resident. Algorithms need only assignment_derive, from algorithm.h. */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "engine/memory/account.h"

/* Numbers the text of an input whose rows are on the host, and puts its chunks in order. */
bool number_text(Input *input, Workspace *home);

typedef struct Preparation {
    const PreparedType *type;
    Input *input;
    Workspace *device; /* which holds nothing else */
    Workspace *heaps;  /* optional; it has the input's text, and is emptied once that is numbered */
    Resident *resident;        /* empty */
    const ResidentThing *base; /* optional; the input then has only the parts that have changed */
    Revision revision;         /* of that */
} Preparation;

/* Fills an empty resident with the thing, and all that the assignment's two workspaces hold. */
bool publish_thing(Assignment *assignment, Resident *resident, ResidentThing thing);

/* Fills the resident from the input. */
bool prepare_input(Assignment *assignment, Preparation *preparation);

/* Returns the built thing, which it makes from `source` if no other job has. NULL on failure. */
Resident *find_or_make(Assignment *assignment, const ResidentRequest *request, Derivation *make,
                       const void *source, uint64_t rows);
