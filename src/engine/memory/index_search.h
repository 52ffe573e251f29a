/* Finds the indexes of a prepared thing in the list of residents, whose lock must be held. */
#pragma once

#include "engine/memory/resident_entry.h"

/* The versions of one thing have at most one of each. A verdict says that there can be no index. */
typedef enum IndexKind { UNBUILT_INDEX = 1, BUILT_INDEX = 2, VERDICT = 4, ANY_INDEX = 7 } IndexKind;

bool are_versions(const Resident *a, const Resident *b);
Resident *find_index(Resident *list, const Resident *version, IndexKind kinds);

/* See resident_acquire_index. The role is 0 but for a builder. */
Resident *choose_index(Resident *list, const Resident *version, uint32_t role);

void adopt_indexes(Resident *list, Resident *heir, const Resident *version);
void describe_index(Resident *list, const Resident *version, ResidentStatus *status);
