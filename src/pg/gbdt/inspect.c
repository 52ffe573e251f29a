/* The SQL functions that show what is in a model. */
#include "postgres.h"

#include "common/merge_sort.h"
#include "common/shortest_dec.h"
#include "funcapi.h"
#include "gbdt/model/forest.h"
#include "miscadmin.h"
#include "pg/gbdt/fields.h"
#include "pg/gbdt/type.h"
#include "pg/rows/result_row.h"
#include "pg/scratch.h"
#include "utils/builtins.h"

SQL_FUNCTION(gpu_gbdt_info)
{
    Model model = model_in_server_encoding(PG_GETARG_DATUM(0));
    TextArray features = {0};
    for (uint32_t i = 0; i < model.field_count; i++)
        text_array_add(&features, model.fields[i].name);
    int64 nodes = 0;
    for (uint32_t i = 0; i < model.tree_count; i++)
        nodes += model.trees[i].node_count;
    Row row = {0};
    row_add_text(&row, model.objective->name);
    row_add_name(&row, model.label);
    row_add_texts(&row, &features);
    row_add_names(&row, model.classes);
    row_add_text(&row, model.positive_class < model.classes.count
                           ? model.classes.items[model.positive_class]
                           : NULL);
    row_add_name(&row, model.method);
    row_add_integer(&row, model_rounds(&model), true);
    row_add_integer(&row, model.tree_count, true);
    row_add(&row, Int64GetDatum(nodes), true);
    row_add(&row, UInt64GetDatum(model.rows), model.rows > 0);
    row_add_real(&row, model.output_count == 1
                           ? apply_link(model.objective->link, model.base_margins[0])
                           : NAN);
    row_add_json(&row, model.options);
    row_add_integer(&row, model_format_version(&model), true);
    return row_as_datum(fcinfo, &row);
}

SQL_FUNCTION(gpu_gbdt_features)
{
    InitMaterializedSRF(fcinfo, 0);
    Model model = model_in_server_encoding(PG_GETARG_DATUM(0));
    for (const Field *field = model.fields; field < model.fields + model.field_count; field++) {
        Row row = {0};
        row_add_text(&row, field->name);
        row_add_text(&row, field_kind_name(field->kind));
        row_add_integer(&row, field->first + 1, true);
        row_add_integer(&row, field->width, true);
        row_add_names(&row, field->categories);
        row_store(fcinfo, &row);
    }
    PG_RETURN_VOID();
}

SQL_FUNCTION(gpu_gbdt_history)
{
    InitMaterializedSRF(fcinfo, 0);
    History history = model_in_utf8(PG_GETARG_DATUM(0)).history;
    for (uint32_t round = 0; round < history.rounds; round++)
        for (uint32_t metric = 0; metric < history.metrics.count; metric++) {
            Row row = {0};
            row_add_integer(&row, round + 1, true);
            row_add_text(&row, history.metrics.items[metric]);
            row_add_real(&row, history_at(&history, round, metric)[0]);
            row_add_real(&row, history_at(&history, round, metric)[1]);
            row_store(fcinfo, &row);
        }
    PG_RETURN_VOID();
}

typedef struct Importance {
    uint32_t feature;
    int64 splits;
    double gain;
    double cover;
} Importance;

static int most_gain_first(const void *left, const void *right)
{
    const Importance *a = left;
    const Importance *b = right;
    return COMPARE_OR(b->gain, a->gain, COMPARE(a->feature, b->feature));
}

SQL_FUNCTION(gpu_gbdt_importance)
{
    InitMaterializedSRF(fcinfo, 0);
    Model model = model_in_server_encoding(PG_GETARG_DATUM(0));
    UsedFeatures used;
    model_used_features(&model, &backend_arena, &used);
    Importance *items =
        ARENA_ARRAY(&backend_arena, Importance, (size_t)used.count + model.field_count);
    double total = 0;
    for (const Tree *tree = model.trees; tree < model.trees + model.tree_count; tree++)
        for (const TreeNode *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
            CHECK_FOR_INTERRUPTS();
            if (node->kind != NODE_LEAF) {
                Importance *item =
                    &items[first_not_below(used.features, used.count, node->feature)];
                *item = (Importance){node->feature, item->splits + 1, item->gain + node->gain,
                                     item->cover + node->cover};
                total += node->gain;
            }
        }
    size_t count = used.count;
    for (const Field *field = model.fields; field < model.fields + model.field_count; field++) {
        CHECK_FOR_INTERRUPTS();
        uint32_t place = first_not_below(used.features, used.count, field->first);
        if (!field_is_list(field->kind) &&
            (place == used.count || used.features[place] != field->first))
            items[count++].feature = field->first;
    }
    sort_in_arena(&backend_arena, items, count, sizeof *items, most_gain_first);
    for (const Importance *item = items; item < items + count; item++) {
        Row row = {0};
        row_add_text(&row, model_feature_name(&model, item->feature));
        row_add_real(&row, total != 0 ? item->gain / total : 0);
        row_add_real(&row, item->gain);
        row_add(&row, Int64GetDatum(item->splits), true);
        row_add_real(&row, item->cover);
        row_store(fcinfo, &row);
    }
    PG_RETURN_VOID();
}

/* A float32 is shown as the short decimal that stands for it. */
static double shown_threshold(const TreeNode *node)
{
    if (node->kind != NODE_ROUNDED)
        return node->kind == NODE_PRECISE ? node->value : NAN;
    char digits[FLOAT_SHORTEST_DECIMAL_LEN];
    float_to_shortest_decimal_buf((float)node->value, digits);
    return fabs(node->value) < 1e6 ? strtod(digits, NULL) : node->value;
}

/* The categories, or the parts of a time, whose level goes right. */
static void add_levels(TextArray *array, const Model *model, const TreeNode *node)
{
    const Derived *derived = &model->derived[node->derived];
    const Names *categories = &model_field_of(model, node->feature)->categories;
    for (uint32_t code = 0; code < categories->count; code++)
        if (derived->levels[code] >= node->value)
            text_array_add(array, categories->items[code]);
    for (uint32_t level = (uint32_t)node->value;
         derived->kind != DERIVED_LOOKUP && level <= last_time_level(derived->kind); level++)
        text_array_add(array, psprintf("%s %u", time_part_name(derived->kind),
                                       level - (derived->kind == DERIVED_HOUR)));
}

static void add_set(Row *row, const Model *model, const TreeNode *node)
{
    const Field *field = model_field_of(model, node->feature);
    TextArray array = {0};
    if (node->kind == NODE_LEVEL)
        add_levels(&array, model, node);
    for (uint32_t word = 0; word < node->set_words; word++)
        for (uint32_t bits = node->set[word]; bits; bits &= bits - 1) {
            uint32_t code = 32 * word + __builtin_ctz(bits);
            Spelling number = {0};
            pg_ultoa_n(code, number.text);
            text_array_add(&array, field_has_names(field->kind) ? field->categories.items[code]
                                                                : number.text);
        }
    row_add_texts(row, &array);
}

static Row node_row(const Model *model, uint32_t tree_number, uint32_t number, uint32_t depth)
{
    const Tree *tree = &model->trees[tree_number];
    const TreeNode *node = &tree->nodes[number];
    bool splits = node->kind != NODE_LEAF;
    Row row = {0};
    row_add_integer(&row, tree_number + 1, true);
    row_add_text(&row, model->output_count > 1 ? model->classes.items[tree->output] : NULL);
    row_add_integer(&row, number, true);
    row_add_integer(&row, depth, true);
    row_add_text(&row, splits ? model_feature_name(model, node->feature) : NULL);
    row_add_real(&row, shown_threshold(node));
    add_set(&row, model, node);
    row_add_text(&row, !splits ? NULL : missing_goes_right(model, node) ? "right" : "left");
    row_add_integer(&row, node->left, splits);
    row_add_integer(&row, node->left + 1, splits);
    row_add_real(&row, splits ? NAN : node->value);
    row_add_real(&row, splits ? node->gain : NAN);
    row_add_real(&row, node->cover);
    return row;
}

SQL_FUNCTION(gpu_gbdt_trees)
{
    InitMaterializedSRF(fcinfo, 0);
    Model model = model_in_server_encoding(PG_GETARG_DATUM(0));
    uint8_t *depths = palloc(model_largest_tree(&model));
    ScratchMemory scratch = scratch_enter();
    for (uint32_t tree = 0; tree < model.tree_count; tree++) {
        tree_depths(&model.trees[tree], depths);
        for (uint32_t node = 0; node < model.trees[tree].node_count; node++) {
            Row row = node_row(&model, tree, node, depths[node]);
            row_store(fcinfo, &row);
            scratch_clear(scratch);
        }
    }
    scratch_leave(scratch);
    PG_RETURN_VOID();
}
