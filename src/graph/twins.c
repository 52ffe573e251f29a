/*
 * A table with a one-way column may have a row for each street, or a row for each direction. In the
 * second kind a two-way row has a twin that runs the opposite way, with a cost of its own, and must
 * not be given a backward arc that would undercut it. Counting the twins tells the kinds apart.
 * Some streets are parallel, so a few twins prove nothing.
 */
#include "graph/build.h"

typedef struct Rows {
    Workspace *workspace;
    const Input *input; /* or NULL, for the build's arcs and idle rows */
    uint32_t idle_rows;
} Rows;

/* How many different pairs of vertices the two-way rows join. */
static bool count_pairs(Rows rows, Build *build, bool is_ordered, size_t *count)
{
    Workspace *workspace = rows.workspace;
    /* The extra key is 0, which also stands in for every row that does not count. */
    *count = 1 + (rows.input ? rows.input->rows : (size_t)build->graph.arc_count + rows.idle_rows);
    build->keys = ALLOCATE_ZEROED(workspace, uint64_t, *count);
    build->orders_pairs = is_ordered;
    bool done =
        build->keys &&
        (rows.input ? RUN_PASS(workspace, gather_two_way_pair, build, rows.input)
                    : RUN_PASS(workspace, gather_two_way_arc, build, &build->graph, 1) &&
                          RUN_PASS(workspace, gather_two_way_idle_row, build, rows.idle_rows)) &&
        workspace_sort_unique(workspace, build->keys, count,
                              2 * bit_length(build->graph.vertex_count));
    RELEASE(workspace, build->keys);
    --*count;
    return done;
}

static bool detect_twins(Rows rows, Build *build)
{
    EdgeLayout *layout = &build->layout;
    if (!may_have_twins(layout))
        return true;
    size_t ordered;
    size_t pairs;
    if (!count_pairs(rows, build, true, &ordered) || !count_pairs(rows, build, false, &pairs))
        return false;
    size_t twinned = ordered - pairs;
    bool is_mostly_twinned = 2 * twinned >= pairs;
    bool expects_twins = layout->oneway_rule == ONEWAY_EXPECTS_TWINS;
    if (twinned == pairs || (expects_twins && is_mostly_twinned)) {
        layout->oneway_rule = ONEWAY_HAS_TWINS;
        return true;
    }
    if (!is_mostly_twinned && !expects_twins)
        return true;

    Error error =
        error_make(SQLSTATE_INVALID_VALUE,
                   expects_twins ? "could not tell which way osmnx's one-way streets run"
                                 : "could not tell whether each row is a street or one direction");
    error_detail(&error, "Of %zu two-way links, %zu have a row for each direction.", pairs,
                 twinned);
    error_hint(&error,
               "%s If a row is a street%s, pass options => '{\"oneway_column\": \"%.*s\"}'.",
               expects_twins ? "Use the columns \"from\" and \"to\" that osmnx saves."
                             : "If a row is one direction, pass options => "
                               "'{\"oneway_column\": \"\"}'.",
               expects_twins ? " from \"u\" to \"v\"" : "", (int)sizeof build->layout.oneway_name,
               build->layout.oneway_name);
    return monitor_fail(workspace_monitor(rows.workspace), &error);
}

bool detect_twins_in_rows(const Input *input, Build *build)
{
    return detect_twins((Rows){input->workspace, .input = input}, build);
}

bool detect_twins_in_graph(Workspace *workspace, const BuiltGraph *built, EdgeLayout *layout)
{
    Build build = {*layout, built->graph, .idle_rows = built->idle_rows};
    bool done = detect_twins((Rows){workspace, NULL, built->survey.rows_without_arcs}, &build);
    *layout = build.layout;
    return done;
}
