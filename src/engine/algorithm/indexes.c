/*
 * Whether an index will repay its building depends on calls that have not come yet. So it is begun
 * when the calls so far have lost as much time as it will take, which is never worse than twice the
 * best choice in hindsight. That is the rule for renting or buying skis.
 */
#include "engine/algorithm/indexes.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/clock.h"
#include "engine/algorithm/prepared.h"
#include "engine/device/devices.h"
#include "engine/memory/background.h"
#include "engine/pacing.h"
#include "engine/threads.h"

/* After a failure, calls must first lose this many times what the attempt took. */
#define DEBT_PER_FAILED_MS 4

typedef struct Construction {
    const IndexType *type;
    Resident *version;
    Resident *older; /* optional */
    Resident *_Atomic index;
    Monitor *monitor;
} Construction;

static ResidentRequest request_to_build(const Assignment *assignment, const IndexType *type)
{
    return (ResidentRequest){.parent = assignment->residents[assignment->indexed_input],
                             .is_current = type->is_current,
                             .relocate = type->relocate,
                             .role = account_role(assignment->account)};
}

/* `apart` gets workspaces of its own. */
static bool construct(const Construction *construction, Assignment *apart)
{
    const ResidentThing *version = resident_thing(construction->version);
    const ResidentThing *older = construction->older ? resident_thing(construction->older) : NULL;
    IndexSource source = {version->data, version->dictionary, version->holding,
                          older ? older->data : NULL,
                          .older_holding = older ? older->holding : NULL};
    apart->host = workspace_open(devices_cpu(), construction->monitor);
    apart->device = workspace_open(version->device, construction->monitor);
    void *index = apart->host && apart->device ? construction->type->build(apart, &source) : NULL;
    bool done =
        index && publish_thing(apart, construction->index,
                               (ResidentThing){index, .is_unsuitable = source.is_unsuitable});
    workspace_close(apart->device);
    workspace_close(apart->host);
    return done;
}

void assignment_release_index(Assignment *assignment)
{
    if (assignment->index_resident)
        account_release(assignment->account, assignment->index_resident);
    assignment->index_resident = NULL;
    assignment->index = NULL;
}

static void use_index(Assignment *assignment, Resident *index)
{
    assignment_release_index(assignment);
    assignment->index_resident = index;
    assignment->index = index ? resident_thing(index)->data : NULL;
}

void assignment_find_index(Assignment *assignment)
{
    ResidentRequest request = {.parent = assignment->residents[assignment->indexed_input]};
    if (!assignment->is_frugal)
        use_index(assignment, account_acquire_index(assignment->account, &request));
}

bool assignment_await_index(Assignment *assignment, const IndexType *type)
{
    assignment_find_index(assignment);
    if (assignment->index && type->is_current(assignment->index, indexed_thing(assignment)))
        return true;
    assignment_release_index(assignment);
    Monitor *monitor = workspace_monitor(assignment->host);
    Phase phase = monitor_enter(monitor, PHASE_BUILD);
    ResidentRequest request = request_to_build(assignment, type);
    assignment->has_awaited_index = true;
    pacing_count_waiters(1);
    Resident *empty = account_acquire(assignment->account, &request);
    pacing_count_waiters(-1);
    if (!empty)
        return false;
    use_index(assignment, account_acquire_index(assignment->account, &request));
    bool was_built =
        assignment->index && type->is_current(assignment->index, indexed_thing(assignment));
    Assignment apart = *assignment;
    if (!was_built &&
        construct(&(Construction){type, request.parent, assignment->index_resident, empty, monitor},
                  &apart)) {
        use_index(assignment, empty);
        assignment->report = apart.report;
    } else {
        account_release(assignment->account, empty);
    }
    monitor_enter(monitor, phase);
    return monitor_running(monitor);
}

static bool is_still_wanted(void *context, Progress progress)
{
    (void)progress;
    const Construction *construction = context;
    return !construction->index || resident_is_wanted(construction->index);
}

static void end_construction(Construction *construction)
{
    Resident *used[] = {construction->index, construction->older, construction->version};
    for (size_t i = 0; i < COUNT_OF(used); i++)
        if (used[i])
            resident_release(used[i]);
    if (construction->monitor)
        background_close(construction->monitor);
    free(construction);
}

static void *construct_in_background(void *context)
{
    Construction *construction = context;
    threads_enter_background();
    double began = clock_ms();
    if (!construct(construction, &(Assignment){0}))
        resident_add_debt(construction->version, DEBT_PER_FAILED_MS * (began - clock_ms()),
                          INFINITY);
    end_construction(construction);
    return NULL;
}

void assignment_owe_index(const Assignment *assignment, const IndexType *type, double lost_ms,
                          double price_ms)
{
    Resident *version = assignment->residents[assignment->indexed_input];
    if (!resident_add_debt(version, lost_ms, price_ms) || !resident_is_wanted(version))
        return;
    Construction *construction = calloc(1, sizeof *construction);
    if (!construction)
        return;
    resident_retain(version);
    construction->type = type;
    construction->version = version;
    construction->monitor = background_open(is_still_wanted, construction);
    ResidentRequest request = request_to_build(assignment, type);
    if (construction->monitor)
        construction->index = resident_acquire(&request, construction->monitor);
    construction->older = resident_acquire_index(&request);
    /* A long call may go on counting after one has been built. */
    bool is_needed =
        construction->index &&
        !(construction->older &&
          type->is_current(resident_thing(construction->older)->data, indexed_thing(assignment)));
    pthread_t thread;
    if (is_needed && pthread_create(&thread, NULL, construct_in_background, construction) == 0)
        pthread_detach(thread);
    else
        end_construction(construction);
}
