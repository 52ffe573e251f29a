/* Where a job runs, and how much memory it is expected to take there. */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "engine/memory/resident.h"

typedef struct Placement {
    const Algorithm *algorithm;
    DeviceChoice choice;
    uint64_t work;
    uint32_t bytes_per_work;
    bool knows_work;        /* or else that is only how many rows have come so far */
    Device *_Atomic device; /* NULL until it is settled */
} Placement;

/*
 * Rows that are prepared on the host stay there, serve jobs on any device, and have no say in the
 * choice of one. So what is derived from them onto a device must be tagged with that device.
 */
static inline bool is_kept_on_host(const Placement *placement, int input)
{
    const InputRule *rule = &placement->algorithm->inputs[input];
    return rule->prepared_as && rule->form == HOST_ROWS;
}

Placement placement_of(const Algorithm *algorithm, const JobOrder *order);

/*
 * The device for the job, given a resident copy of its input, if there is one. Every choice between
 * the CPU and a GPU is made here. NULL, and the reason, if the job must have a GPU and none works.
 */
Device *placement_choose(const Placement *placement, const ResidentThing *resident, Error *error);

/* Whether more rows could not change that choice. */
bool placement_is_certain(const Placement *placement);

/* What the algorithm needs at least beside its inputs, for the known work or else so many rows. */
double placement_working_bytes(const Placement *placement, double rows);
