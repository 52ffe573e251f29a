#include "gbdt/model/model.h"

#include <stdio.h>

#include "common/cancel.h"
#include "common/ordering.h"

uint32_t model_rounds(const Model *model)
{
    return model->uneven_rounds ? model->uneven_rounds
                                : divide_up(model->tree_count, model->trees_per_round);
}

uint32_t model_feature_count(const Model *model)
{
    const Field *last = &model->fields[model->field_count - 1];
    return last->first + last->width;
}

const Field *model_field_of(const Model *model, uint32_t feature)
{
    uint32_t next = 1;
    BISECT(next, model->field_count, middle, model->fields[middle].first <= feature);
    return &model->fields[next - 1];
}

char *model_spell_feature(const Model *model, uint32_t feature, char *text)
{
    const Field *field = model_field_of(model, feature);
    char *end = stpcpy(text, field->name);
    return field_is_list(field->kind) ? end + sprintf(end, "[%u]", field_subscript(field, feature))
                                      : end;
}

uint32_t tree_depths(const Tree *tree, uint8_t *depths)
{
    depths[0] = 0;
    for (uint32_t i = 0; i < tree->node_count; i++) {
        allow_cancel();
        if (tree->nodes[i].kind != NODE_LEAF)
            depths[tree->nodes[i].left] = depths[tree->nodes[i].left + 1] = depths[i] + 1;
    }
    return depths[tree->node_count - 1];
}

uint32_t model_largest_tree(const Model *model)
{
    uint32_t nodes = 1;
    for (uint32_t i = 0; i < model->tree_count; i++)
        nodes = GREATER(nodes, model->trees[i].node_count);
    return nodes;
}

static void convert_names(Names *names, const char *(*convert)(const char *text))
{
    for (uint32_t i = 0; i < names->count; i++) {
        allow_cancel();
        names->items[i] = convert(names->items[i]);
    }
}

void model_convert_text(Model *model, const char *(*convert)(const char *text))
{
    const char **texts[] = {&model->method, &model->options, &model->label, &model->weight,
                            &model->group};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = convert(*texts[i]);
    convert_names(&model->classes, convert);
    convert_names(&model->history.metrics, convert);
    for (Field *field = model->fields; field < model->fields + model->field_count; field++) {
        allow_cancel();
        field->name = convert(field->name);
        field->index_name = convert(field->index_name);
        convert_names(&field->categories, convert);
        convert_names(&field->aliases.spellings, convert);
    }
}
