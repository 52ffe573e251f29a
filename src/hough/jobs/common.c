#include "hough/jobs/common.h"

#include "image/decode.h"

_Static_assert(sizeof(Match) == MATCH_COLUMNS * sizeof(double) &&
                   sizeof(Line) == LINE_COLUMNS * sizeof(double) &&
                   sizeof(Circle) == CIRCLE_COLUMNS * sizeof(double),
               "a finding's fields are its row's columns");

typedef struct FindingRows {
    const double *cells; /* by row */
    uint32_t count;
    int columns;
    uint32_t given;
} FindingRows;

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

void report_findings(Assignment *assignment, const Findings *findings)
{
    const HoughParameters *asked = assignment->parameters;
    assignment_set_method(assignment, shape_method_names()[asked->shapes.method]);
    assignment_set_figure(assignment, "edges", findings->edges);
    assignment_set_figure(assignment, "votes", findings->votes);
    assignment_set_figure(assignment, "candidates", findings->candidates);
    if (findings->notice.message[0])
        assignment_add_notice(assignment, &findings->notice);
}

void *findings_as_rows(Assignment *assignment, const Findings *findings, int columns)
{
    report_findings(assignment, findings);
    FindingRows rows = {findings->items, findings->count, columns, 0};
    return UPLOAD(assignment->host, FindingRows, &rows, 1);
}

bool findings_next_rows(void *result, Chunk *batch, bool *is_last)
{
    FindingRows *rows = result;
    batch->rows = LESSER(batch->rows, rows->count - rows->given);
    for (uint32_t row = 0; row < batch->rows; row++, rows->given++)
        for (int column = 0; column < rows->columns; column++) {
            chunk_value(batch, column, row)->real =
                rows->cells[(size_t)rows->given * rows->columns + column];
            *chunk_null(batch, column, row) = false;
        }
    *is_last = rows->given == rows->count;
    return true;
}

void findings_rewind(void *result)
{
    ((FindingRows *)result)->given = 0;
}
