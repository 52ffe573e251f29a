/* What the searches' Algorithms share. */
#pragma once

#include "engine/algorithm.h"
#include "hough/finders.h"

#define GPU_PAYS_FROM_PIXELS 15000

static inline Workspaces site_of(const Assignment *assignment)
{
    return (Workspaces){assignment->host, assignment->device};
}

/* Stops the workspace's monitor on any failure. `what` is "image" or "template". */
bool decode_or_fail(Workspace *host, const char *what, const char *bytes, size_t length,
                    Image *image);

/* An Algorithm's `build`: the pattern as a Shape. */
void *build_shape(Assignment *assignment, Input *input);

/* Another, for a job whose input is ready once it is unpacked. */
void *build_nothing(Assignment *assignment, Input *input);

/* Sets the job's method and figures, and passes on the notice. */
void report_findings(Assignment *assignment, const Detections *findings);

/* An Algorithm's result: a row of doubles for each finding. It reports them too. */
void *findings_as_rows(Assignment *assignment, const Detections *findings, int columns);
