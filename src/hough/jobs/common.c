#include "hough/jobs/common.h"

#include "engine/stored_rows.h"
#include "image/decode.h"

_Static_assert(sizeof(Match) == MATCH_COLUMNS * sizeof(double) &&
                   sizeof(Line) == LINE_COLUMNS * sizeof(double) &&
                   sizeof(Circle) == CIRCLE_COLUMNS * sizeof(double),
               "a finding's fields are its row's columns");

bool decode_or_fail(Workspace *host, const char *what, const char *bytes, size_t length,
                    Image *image)
{
    Error cause;
    return image_decode(host, bytes, length, image, &cause) || image_fail(host, what, &cause);
}

void *build_shape(Assignment *assignment, Input *input)
{
    (void)input;
    Image picture;
    if (!decode_or_fail(assignment->host, "template", assignment->pattern,
                        assignment->pattern_bytes, &picture))
        return NULL;
    Shape *shape = shape_prepare(site_of(assignment), &picture);
    /* Other workspaces will read it, and they do not wait for this one. */
    if (!shape || !workspace_finish(assignment->device))
        return NULL;
    RELEASE(assignment->host, picture.pixels);
    return shape;
}

void *build_nothing(Assignment *assignment, Input *input)
{
    (void)input;
    return assignment->unpacked;
}

void report_findings(Assignment *assignment, const Detections *findings)
{
    const HoughParameters *asked = assignment->parameters;
    assignment_set_method(assignment, shape_method_names()[asked->shapes.method]);
    assignment_set_detail(assignment, "edges", findings->edges);
    assignment_set_detail(assignment, "votes", findings->votes);
    assignment_set_detail(assignment, "candidates", findings->candidates);
    if (findings->notice.message[0])
        assignment_add_notice(assignment, &findings->notice);
}

void *findings_as_rows(Assignment *assignment, const Detections *findings, int columns)
{
    report_findings(assignment, findings);
    StoredRows *result = stored_rows_create(assignment->host, findings->count, columns);
    const double *cells = findings->items;
    for (uint32_t row = 0; result && row < findings->count; row++)
        for (int column = 0; column < columns; column++)
            chunk_value(&result->chunk, column, row)->real = *cells++;
    return result;
}
