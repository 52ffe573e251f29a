#include "gbdt/model/new_categories.h"

#include <string.h>

static bool extend_set(TreeNode *node, uint32_t first, uint32_t end, const Arena *arena)
{
    uint32_t *set = ARENA_ARRAY(arena, uint32_t, divide_up(end, 32));
    if (!set)
        return false;
    for (uint32_t word = 0; word < node->set_words; word++)
        set[word] = node->set[word];
    for (uint32_t code = first; code < end; code++)
        set[code / 32] |= 1U << code % 32;
    node->set = set;
    node->set_words = divide_up(end, 32);
    return true;
}

static bool extend_lookup(Derived *derived, uint32_t added, const Arena *arena)
{
    uint8_t *levels = ARENA_ARRAY(arena, uint8_t, (size_t)derived->level_count + added);
    if (!levels)
        return false;
    memcpy(levels, derived->levels, derived->level_count);
    memset(levels + derived->level_count, levels[derived->level_count - 1], added);
    derived->levels = levels;
    derived->level_count += added;
    return true;
}

bool model_add_categories(Model *model, Field *field, Names added, const Arena *arena)
{
    Names old = field->categories;
    Names all = {ARENA_ARRAY(arena, const char *, (size_t)old.count + added.count),
                 old.count + added.count};
    if (!all.items)
        return false;
    for (uint32_t code = 0; code < all.count; code++)
        all.items[code] = code < old.count ? old.items[code] : added.items[code - old.count];
    field->categories = all;
    for (uint32_t i = 0; i < model->derived_count; i++)
        if (model->derived[i].source == field->first &&
            !extend_lookup(&model->derived[i], added.count, arena))
            return false;
    FOR_EACH_NODE (node, model)
        if (node->kind == NODE_CATEGORY && node->feature == field->first && node->missing_right &&
            !extend_set(node, old.count, all.count, arena))
            return false;
    return true;
}
