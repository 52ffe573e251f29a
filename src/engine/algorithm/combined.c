#include "engine/algorithm/combined.h"

#include "engine/algorithm/prepared.h"

static Digest digest_of_both(Digest first, Digest second)
{
    Hasher hasher = hasher_start(first);
    hasher_add_bytes(&hasher, &second, sizeof second);
    return hasher_finish(hasher);
}

/* It is listed under the first input's table. False if any input is not shared. */
static bool combine_keys(const Assignment *assignment, Combination combination, ResidentKey *key)
{
    const ResidentKey *first = resident_key(assignment->residents[0]);
    Digest type = {(uintptr_t)combination.type, 0};
    *key = (ResidentKey){.exact = {combination.shaping, combination.version},
                         .lineage =
                             digest_of_both(combination.lineage, (Digest){combination.shaping, 0}),
                         .variant = {combination.shaping, type.low},
                         .family = type,
                         .provenance = first->provenance,
                         .versions = first->versions};
    for (int i = 0; i < MAX_INPUTS; i++) {
        if (!assignment->residents[i])
            continue;
        const ResidentKey *part = resident_key(assignment->residents[i]);
        if (digests_equal(part->exact, (Digest){0}))
            return false;
        key->exact = digest_of_both(key->exact, part->exact);
        key->variant = digest_of_both(key->variant, part->variant);
        key->family = digest_of_both(key->family, part->family);
    }
    return true;
}

typedef struct Making {
    const Combination *combination;
    const ResidentRequest *request;
} Making;

static void *make_or_revise(Assignment *assignment, const void *context)
{
    const Making *making = context;
    const CombinedType *type = making->combination->type;
    Resident *base = making->request->key && !assignment->is_frugal
                         ? account_acquire_base(assignment->account, making->request)
                         : NULL;
    if (!base)
        return type->make(assignment, making->combination->context);
    void *thing =
        type->revise(assignment, resident_thing(base)->data, resident_thing(base)->holding);
    account_release(assignment->account, base);
    return thing;
}

void *assignment_combine(Assignment *assignment, int input, Combination combination)
{
    const CombinedType *type = combination.type;
    ResidentKey key;
    ResidentRequest request = {(uintptr_t)type, type->name,
                               combine_keys(assignment, combination, &key) ? &key : NULL,
                               .relocate = type->relocate};
    Resident *resident =
        find_or_make(assignment, &request, make_or_revise, &(Making){&combination, &request},
                     resident_thing(assignment->residents[0])->rows);
    if (!resident)
        return NULL;
    assignment->residents[input] = resident;
    assignment->indexed_input = input;
    return assignment->prepared[input] = resident_thing(resident)->data;
}
