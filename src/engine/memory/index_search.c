#include "engine/memory/index_search.h"

/* Things whose rows differ by less than this factor may be views of one table. */
#define LIKE_SIZE 1.25

/* An input that is not shared has a key of zeros. */
static bool share_key(const Resident *a, const Resident *b, Digest a_key, Digest b_key)
{
    return a->thing.device == b->thing.device && digests_equal(a_key, b_key) &&
           !digests_equal(a_key, (Digest){0});
}

bool are_versions(const Resident *a, const Resident *b)
{
    return a == b || share_key(a, b, a->key.variant, b->key.variant);
}

static IndexKind kind_of(const Resident *index)
{
    return !index->thing.data ? UNBUILT_INDEX : index->thing.is_unsuitable ? VERDICT : BUILT_INDEX;
}

Resident *find_index(Resident *list, const Resident *version, IndexKind kinds)
{
    while (list &&
           !(list->is_current && kind_of(list) & kinds && are_versions(list->parent, version)))
        list = list->next;
    return list;
}

/* What another role has built stays hidden, unless it is of a table that both may read whole. */
static bool may_lend(const Resident *index, const Resident *version, uint32_t role)
{
    const Resident *other = index->parent;
    double ratio = (double)other->thing.rows / (double)version->thing.rows;
    return share_key(other, version, other->key.family, version->key.family) ||
           (index->role == role && other->type == version->type &&
            other->thing.device == version->thing.device &&
            other->key.provenance.database == version->key.provenance.database &&
            ratio < LIKE_SIZE && ratio > 1 / LIKE_SIZE);
}

static Resident *find_verdict(Resident *list, const Resident *version)
{
    Resident *verdict = find_index(list, version, VERDICT);
    return verdict && !verdict->parker && !version->parker &&
                   verdict->is_current(verdict->thing.data, version->thing.data)
               ? verdict
               : NULL;
}

Resident *choose_index(Resident *list, const Resident *version, uint32_t role)
{
    Resident *index = find_verdict(list, version);
    if (index || (index = find_index(list, version, BUILT_INDEX)))
        return index->parker ? NULL : index;
    for (index = list; index && role != 0; index = index->next)
        if (index->is_current && kind_of(index) == BUILT_INDEX && !index->parker &&
            may_lend(index, version, role))
            return index;
    return NULL;
}

void adopt_indexes(Resident *list, Resident *heir, const Resident *version)
{
    for (Resident *index = list; index; index = index->next)
        if (index->is_current && index->parent == version)
            index->parent = heir;
}

void describe_index(Resident *list, const Resident *version, ResidentStatus *status)
{
    const Resident *unbuilt = find_index(list, version, UNBUILT_INDEX);
    const Resident *index = find_index(list, version, BUILT_INDEX);
    status->index_progress = unbuilt ? monitor_progress(unbuilt->builder).fraction : 1;
    if (unbuilt)
        status->index_state = INDEX_BUILDING;
    else if (find_verdict(list, version))
        status->index_state = INDEX_UNSUITABLE;
    else if (index && is_at_hand(index))
        status->index_state =
            digests_equal(index->key.exact, version->key.exact) ? INDEX_READY : INDEX_OUTDATED;
}
