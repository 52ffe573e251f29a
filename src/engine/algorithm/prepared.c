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
static bool publish(Assignment *assignment, Resident *resident, ResidentThing thing)
{
    if (!thing.data || !workspace_finish(assignment->device))
        return false;
    Block *holding = NULL;
    workspace_hand_over(assignment->device, &holding);
    workspace_hand_over(assignment->host, &holding);
    thing.device = workspace_device(assignment->device);
    account_publish(assignment->account, resident, thing, holding);
    return true;
}

bool prepare_input(Assignment *assignment, const PreparedType *type, Input *input,
                   Workspace *device, Resident *resident, Workspace *heaps)
{
    Workspace *own_host = assignment->host;
    Workspace *own_device = assignment->device;
    assignment->host = workspace_open(workspace_device(own_host), workspace_monitor(own_host));
    assignment->device = device;
    ResidentThing thing = {.rows = input->rows};
    bool is_numbered = assignment->host && number_text(input, assignment->host);
    if (heaps)
        workspace_release_all(heaps);
    if (is_numbered && input_move(input, device) && input_seal(input))
        thing.data = type->prepare(assignment, input);
    thing.dictionary = input->dictionary;
    input_release(input);
    bool done = publish(assignment, resident, thing);
    workspace_close(assignment->host);
    assignment->host = own_host;
    assignment->device = own_device;
    return done;
}

void *assignment_derive(Assignment *assignment, int input, Derivation *derivation)
{
    Monitor *monitor = workspace_monitor(assignment->host);
    ResidentRequest request = {(uintptr_t)derivation, .parent = assignment->residents[input]};
    Phase phase = monitor_enter(monitor, PHASE_BUILD);
    Resident *resident = account_acquire(assignment->account, &request);
    if (resident && !resident_thing(resident)) {
        Assignment apart = *assignment;
        apart.host = workspace_open(workspace_device(assignment->host), monitor);
        apart.device = workspace_open(workspace_device(assignment->device), monitor);
        if (apart.host && apart.device)
            publish(&apart, resident,
                    (ResidentThing){.data = derivation(&apart, apart.prepared[input])});
        workspace_close(apart.device);
        workspace_close(apart.host);
    }
    monitor_enter(monitor, phase);
    return resident && resident_thing(resident) ? resident_thing(resident)->data : NULL;
}
