#include "postgres.h"

#include "catalog/pg_type.h"
#include "pg/graph/costs.h"
#include "pg/graph/restrictions.h"

#define COLUMNS_HINT                                                                               \
    "Give it the columns from_edge and to_edge, or an array named path, as with AS in a view."

static const Role path_role = {"path", USUALLY("path")};
static const Role edge_roles[2] = {{"from_edge", USUALLY("from_edge", "from_edge_id")},
                                   {"to_edge", USUALLY("to_edge", "to_edge_id")}};
static const Role penalty_role = {"cost", USUALLY("cost")};

static void take_path(InputTable *table, AttrNumber path)
{
    if (!type_is_number_array(column_type(table, path)))
        refuse_role_type(table, &path_role, path, "an array of integers",
                         "Cast it to bigint[], in a view.");
    int place = column_add(table, COLUMN_LIST, path);
    table->columns.items[place].is_key = true;
}

static void take_edges(InputTable *table)
{
    AttrNumber path = column_by_usual_name(table, &path_role);
    AttrNumber ends[] = {column_by_usual_name(table, &edge_roles[0]),
                         column_by_usual_name(table, &edge_roles[1])};
    if (path && (ends[0] || ends[1]))
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("%s has both a column \"%s\" and a column \"%s\"", table->source.label,
                       column_name(table, path), column_name(table, ends[0] ? ends[0] : ends[1])),
                errhint("Pass a view that has only the path, or only the two edges."));
    if (path) {
        take_path(table, path);
        return;
    }
    FOR_EACH_FREE_COLUMN (attribute, table)
        if (is_one_of(column_name(table, attribute),
                      NAMES("via_edge", "via_edges", "via_edge_id", "via_path", "via_way")))
            ereport(
                ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("%s has a column \"%s\", so its restrictions may have more than two edges",
                       table->source.label, column_name(table, attribute)),
                errhint("Pass a view with just a column such as array_remove(ARRAY[from_edge, "
                        "via_edge, to_edge], NULL) AS path, and any cost."));
    for (size_t end = 0; end < lengthof(ends); end++) {
        if (!ends[end])
            refuse_missing_role(table, &edge_roles[end], COLUMNS_HINT);
        if (!column_can_be(table, ends[end], COLUMN_INTEGER))
            refuse_role_type(table, &edge_roles[end], ends[end], types_of_kind(COLUMN_INTEGER),
                             "Cast it to bigint, in a view.");
        column_add(table, COLUMN_INTEGER, ends[end]);
    }
}

static void refuse_doubtful_penalty(const InputTable *table)
{
    FOR_EACH_FREE_COLUMN (attribute, table)
        if (may_be_cost(table, attribute))
            ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                    errmsg("could not tell whether \"%s\" is the cost of a turn in %s",
                           column_name(table, attribute), table->source.label),
                    errhint("If it is, in the unit of the edges' costs, pass a view that gives it "
                            "the name cost. If the turns are banned, pass a view without it."));
}

/* If a cost by another name were passed over, every turn that it prices would be banned. */
static AttrNumber find_penalty(const InputTable *table)
{
    AttrNumber found = column_by_usual_name(table, &penalty_role);
    if (found)
        return found;
    FOR_EACH_FREE_COLUMN (attribute, table) {
        if (!has_word(column_name(table, attribute), NAMES("cost", "penalty", "delay")))
            continue;
        if (found)
            ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                    errmsg("the cost of a turn in %s could be \"%s\" or \"%s\"",
                           table->source.label, column_name(table, found),
                           column_name(table, attribute)),
                    errhint("Pass a view that gives one of them the name cost."));
        found = attribute;
    }
    if (!found)
        refuse_doubtful_penalty(table);
    return found;
}

RequestInput restrictions_as_input(InputTable *table)
{
    take_edges(table);
    AttrNumber cost = find_penalty(table);
    if (cost && column_type(table, cost) != INTERVALOID && !column_can_be(table, cost, COLUMN_REAL))
        refuse_role_type(table, &penalty_role, cost, "a number or an interval",
                         "Cast it to float8, in a view.");
    take_cost(table, &penalty_role, cost);
    table->is_in_any_order = true;
    return (RequestInput){.table = table};
}
