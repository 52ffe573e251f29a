/* Builds what stays resident. Algorithms need only assignment_derive, from algorithm.h. */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "engine/memory/account.h"

/* Numbers the text of an input whose rows are on the host, and puts its chunks in order. */
bool number_text(Input *input, Workspace *home);

/*
 * Fills an empty resident from an input, on a workspace that holds nothing else. `heaps`, which may
 * be NULL, has the input's text, and is emptied once that is numbered.
 */
bool prepare_input(Assignment *assignment, const PreparedType *type, Input *input,
                   Workspace *device, Resident *resident, Workspace *heaps);
