#include "engine/algorithm/prepared.h"

bool number_text(Input *input, Workspace *home)
{
    if (input->shape && input->shape->counts[CELL_TEXT] > 0) {
        Dictionary *dictionary = ALLOCATE_ZEROED(home, Dictionary, 1);
        if (!dictionary || !dictionary_encode(input, input->shape, home, dictionary))
            return false;
        input->dictionary = dictionary;
    }
    input_put_in_order(input);
    return true;
}

/* Other jobs will read the thing, and they do not wait for this one's work on the device. */
bool publish_thing(Assignment *assignment, Resident *resident, ResidentThing thing)
{
    if (!thing.data || !workspace_finish(assignment->device))
        return false;
    workspace_hand_over(assignment->device, &thing.holding);
    workspace_hand_over(assignment->host, &thing.holding);
    thing.device = workspace_device(assignment->device);
    if (assignment->account)
        account_publish(assignment->account, resident, thing);
    else
        resident_publish(resident, thing, NULL);
    return true;
}

/* Counts the rows of each part, so that a later version knows how many it keeps. */
static bool list_parts(Workspace *host, const Preparation *preparation, ResidentThing *thing)
{
    const Input *input = preparation->input;
    if (!input->parts)
        return true;
    thing->part_count = input->part_count;
    thing->parts = UPLOAD(host, PartKey, input->parts, input->part_count);
    uint64_t *rows = ALLOCATE_ZEROED(host, uint64_t, input->part_count);
    if (!thing->parts || !rows)
        return false;
    for (const Chunk *chunk = input->chunks; chunk < input->chunks + input->chunk_count; chunk++) {
        if (chunk_part(chunk) >= input->part_count)
            return monitor_fail_protocol(workspace_monitor(host), "part");
        rows[chunk_part(chunk)] += chunk->rows;
    }
    const Revision *revision = &preparation->revision;
    for (uint32_t old = 0; old < revision->old_part_count; old++)
        if (revision->new_parts[old] != NO_PART) {
            rows[revision->new_parts[old]] += preparation->base->part_rows[old];
            thing->rows += preparation->base->part_rows[old];
        }
    thing->part_rows = rows;
    return true;
}

/* The job's failure says only that it should be run again. */
static void *give_up_base(const Assignment *assignment)
{
    monitor_refuse(workspace_monitor(assignment->host), SQLSTATE_OUT_OF_MEMORY, "",
                   "the input could not be derived from an older version");
    return NULL;
}

/* Numbers the input's text in a dictionary that also has all the words of the base's. */
static bool extend_dictionary(Assignment *assignment, Preparation *preparation, uint64_t rows)
{
    Input *input = preparation->input;
    const Dictionary *old = preparation->base->dictionary;
    Revision *revision = &preparation->revision;
    /* The words of deleted rows stay, until they are certainly more than half of all. */
    if (old->count > 2 * rows * input->shape->counts[CELL_TEXT])
        return give_up_base(assignment);
    revision->old_word_count = old->count;
    return dictionary_extend(input, old, revision->holding, assignment->host, &revision->new_words);
}

static void *make_thing(Assignment *assignment, Preparation *preparation, uint64_t rows)
{
    Input *input = preparation->input;
    const ResidentThing *base = preparation->base;
    bool is_numbered =
        number_text(input, assignment->host) &&
        (!base || !input->dictionary || extend_dictionary(assignment, preparation, rows));
    if (preparation->heaps)
        workspace_release_all(preparation->heaps);
    uint64_t rows_kept = rows - input->rows;
    if (!is_numbered || !input_move(input, preparation->device) || !input_seal(input))
        return NULL;
    if (!base)
        return preparation->type->prepare(assignment, input);
    preparation->revision.rows = rows;
    void *revised = preparation->type->revise(assignment, input, &preparation->revision);
    RELEASE(assignment->host, preparation->revision.new_words);
    assignment_set_detail(assignment, "rows_kept", rows_kept);
    return revised ? revised : give_up_base(assignment);
}

bool prepare_input(Assignment *assignment, Preparation *preparation)
{
    Input *input = preparation->input;
    Resident *resident = preparation->resident;
    Workspace *own_host = assignment->host;
    Workspace *own_device = assignment->device;
    assignment->host = workspace_open(workspace_device(own_host), workspace_monitor(own_host));
    assignment->device = preparation->device;
    ResidentThing thing = {.rows = input->rows};
    if (assignment->host && list_parts(assignment->host, preparation, &thing))
        thing.data = make_thing(assignment, preparation, thing.rows);
    thing.dictionary = input->dictionary;
    input_release(input);
    bool done = publish_thing(assignment, resident, thing);
    workspace_close(assignment->host);
    assignment->host = own_host;
    assignment->device = own_device;
    return done;
}

void *assignment_derive(Assignment *assignment, int input, Derivation *derivation)
{
    return assignment_derive_tagged(assignment, input, derivation, 0);
}

Resident *find_or_make(Assignment *assignment, const ResidentRequest *request, Derivation *make,
                       const void *source, uint64_t rows)
{
    Monitor *monitor = workspace_monitor(assignment->host);
    Phase phase = monitor_enter(monitor, PHASE_BUILD);
    Resident *resident = account_acquire(assignment->account, request);
    if (resident && !resident_thing(resident)) {
        Assignment apart = *assignment;
        apart.host = workspace_open(workspace_device(assignment->host), monitor);
        apart.device = workspace_open(workspace_device(assignment->device), monitor);
        if (apart.host && apart.device)
            publish_thing(&apart, resident, (ResidentThing){make(&apart, source), .rows = rows});
        workspace_close(apart.device);
        workspace_close(apart.host);
    }
    monitor_enter(monitor, phase);
    return resident && resident_thing(resident) ? resident : NULL;
}

static void *derive(Assignment *assignment, int input, Derivation *derivation, Digest tag,
                    bool is_lasting)
{
    ResidentRequest request = {(uintptr_t)derivation, .key = &(ResidentKey){.exact = tag},
                               .parent = assignment->residents[input],
                               .outlasts_parent = is_lasting};
    Resident *resident =
        find_or_make(assignment, &request, derivation, assignment->prepared[input], 0);
    return resident ? resident_thing(resident)->data : NULL;
}

void *assignment_derive_tagged(Assignment *assignment, int input, Derivation *derivation,
                               uint64_t tag)
{
    return derive(assignment, input, derivation, (Digest){tag, 0}, false);
}

void *assignment_derive_lasting(Assignment *assignment, int input, Derivation *derivation,
                                uint64_t serial, uint64_t other_serial)
{
    return derive(assignment, input, derivation, (Digest){serial, other_serial}, true);
}
