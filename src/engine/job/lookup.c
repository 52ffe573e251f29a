/*
 * An input that is not resident may differ from one that is in only a few parts, as a table does
 * after a write. That older version then serves as a base: the backend sends only the parts whose
 * keys differ, and the prepared type derives the new version. The base is not changed, since older
 * snapshots may still be using it.
 */
#include "engine/job/lookup.h"

#include <string.h>

#include "engine/algorithm/prepared.h"
#include "engine/memory/page_notes.h"

static const PreparedType *type_of(const Lookup *lookup, int input)
{
    return lookup->intake->placement->algorithm->inputs[input].prepared_as;
}

static void end_turn(Lookup *lookup)
{
    if (lookup->turn)
        account_release(lookup->intake->assignment->account, lookup->turn);
    lookup->turn = NULL;
}

/*
 * A backend without notes learns its key only by reading all the rows. So that many who ask
 * together do not all read them, it holds an empty resident meanwhile, which the others wait for.
 */
bool lookup_recall(Lookup *lookup, const NotesKey *key, Buffer *buffer, uint32_t *bytes)
{
    end_turn(lookup);
    if ((*bytes = page_notes_recall(key->tables, buffer->memory)) > 0)
        return true;
    ResidentRequest request = {(uintptr_t)lookup_recall,
                               .key = &(ResidentKey){.exact = key->lineage}};
    Phase phase = monitor_enter(lookup->intake->monitor, PHASE_BUILD);
    if (!(lookup->turn = account_acquire(lookup->intake->assignment->account, &request)))
        return false;
    monitor_enter(lookup->intake->monitor, phase);
    if ((*bytes = page_notes_recall(key->tables, buffer->memory)) > 0)
        end_turn(lookup);
    return true;
}

bool lookup_remember(Lookup *lookup, const NotesKey *key, const Buffer *buffer)
{
    if (key->bytes > SLOT_BYTES)
        return monitor_fail_protocol(lookup->intake->monitor, "page notes");
    if (key->bytes > 0)
        page_notes_remember(key, buffer->memory);
    end_turn(lookup);
    return true;
}

static bool suits_placement(const void *placement, const ResidentThing *thing)
{
    Error why;
    return placement_choose(placement, thing, &why) == thing->device;
}

static ResidentRequest request_for(const Lookup *lookup, int input, const ResidentKey *key)
{
    const PreparedType *type = type_of(lookup, input);
    const Placement *placement = lookup->intake->placement;
    return (ResidentRequest){(uintptr_t)type,
                             type->name,
                             key,
                             .choice = placement->choice,
                             is_kept_on_host(placement, input) ? NULL : suits_placement,
                             placement,
                             &lookup->intake->assignment->inputs[input],
                             type->relocate};
}

static void follow(Placement *placement, int input, const ResidentThing *thing)
{
    if (!is_kept_on_host(placement, input))
        placement->device = thing->device;
}

bool lookup_input(Lookup *lookup, int input, const ResidentKey *key)
{
    Assignment *assignment = lookup->intake->assignment;
    ResidentRequest request = request_for(lookup, input, key);
    Resident *resident = account_acquire(assignment->account, &request);
    if (resident && resident_thing(resident))
        follow(lookup->intake->placement, input, resident_thing(resident));
    return (assignment->residents[input] = resident) != NULL;
}

bool lookup_all_or_none(Lookup *lookup, const ResidentKey keys[MAX_INPUTS], bool *has_all)
{
    Assignment *assignment = lookup->intake->assignment;
    *has_all = true;
    for (int i = 0; *has_all && i < MAX_INPUTS; i++) {
        if (lookup->intake->order->inputs[i].kind != ROW_INPUT)
            continue;
        if (!lookup_input(lookup, i, &keys[i]))
            return false;
        *has_all = resident_thing(assignment->residents[i]) != NULL;
    }
    if (*has_all)
        return true;
    for (int i = 0; i < MAX_INPUTS; i++) {
        if (assignment->residents[i])
            account_release(assignment->account, assignment->residents[i]);
        assignment->residents[i] = NULL;
    }
    lookup->intake->placement->device = NULL;
    return true;
}

/* Clears the flag of each part that the base has, or that is empty. Returns how many are left. */
static uint32_t unflag_parts(const Input *input, const Revision *revision, uint8_t *is_wanted)
{
    for (uint32_t old = 0; old < revision->old_part_count; old++)
        if (revision->new_parts[old] != NO_PART)
            is_wanted[revision->new_parts[old]] = false;
    uint32_t wanted = 0;
    for (uint32_t part = 0; part < input->part_count; part++)
        wanted += is_wanted[part] &= !digests_equal(input->parts[part].rows, (Digest){0});
    return wanted;
}

static bool choose_base(Lookup *lookup, const ResidentKey *key, uint8_t *is_wanted)
{
    Intake *intake = lookup->intake;
    Assignment *assignment = intake->assignment;
    Input *input = &assignment->inputs[key->input];
    ResidentRequest request = request_for(lookup, (int)key->input, key);
    Resident *resident = account_acquire_base(assignment->account, &request);
    if (!resident)
        return true;
    const ResidentThing *base = resident_thing(resident);
    uint16_t *new_parts = ALLOCATE(assignment->host, uint16_t, base->part_count);
    if (!new_parts)
        return false;
    match_parts(base, input, new_parts);
    Revision revision = {base->data, base->holding, new_parts, .old_part_count = base->part_count};
    uint32_t wanted = unflag_parts(input, &revision, is_wanted);
    /* Deriving builds the new rows and then copies everything, so it pays only for a minority. */
    if (wanted > input->part_count / 2) {
        memset(is_wanted, true, input->part_count);
        account_release(assignment->account, resident);
        return true;
    }
    account_keep_base(assignment->account);
    lookup->bases[key->input] = resident;
    lookup->revisions[key->input] = revision;
    lookup->has_used_base = true;
    pthread_mutex_lock(&intake->lock);
    follow(intake->placement, (int)key->input, base);
    input->expected_rows *= (double)wanted / input->part_count;
    pthread_mutex_unlock(&intake->lock);
    return true;
}

bool lookup_parts(Lookup *lookup, const ResidentKey *key, void *slot)
{
    Intake *intake = lookup->intake;
    Input *input = &intake->assignment->inputs[key->input];
    if (key->part_count > MAX_PARTS)
        return monitor_fail_protocol(intake->monitor, "key");
    if (key->part_count > 0 && type_of(lookup, (int)key->input)->revise) {
        if (!(input->parts = UPLOAD(intake->assignment->host, PartKey, slot, key->part_count)))
            return false;
        input->part_count = key->part_count;
    }
    memset(slot, true, key->part_count);
    bool may_derive = input->parts && key->can_send_parts && !intake->order->retry.is_frugal &&
                      intake->incoming[key->input].received == 0;
    return !may_derive || choose_base(lookup, key, slot);
}

void lookup_prepare(Lookup *lookup, int input, Workspace *device)
{
    Assignment *assignment = lookup->intake->assignment;
    Heaps *heaps = is_kept_on_host(lookup->intake->placement, input)
                       ? NULL
                       : lookup->intake->incoming[input].heaps;
    Resident *base = lookup->bases[input];
    prepare_input(assignment,
                  &(Preparation){type_of(lookup, input), &assignment->inputs[input], device,
                                 heaps ? heaps->workspace : NULL, assignment->residents[input],
                                 base ? resident_thing(base) : NULL, lookup->revisions[input]});
    if (base)
        account_release(assignment->account, base);
    lookup->bases[input] = NULL;
}
