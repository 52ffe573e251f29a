/* One tree. The file's nodes may be in any order, and those that were pruned are still there. */
#include "common/cancel.h"
#include "gbdt/exchange/xgboost_import.h"

#define NO_CHILD (-1)

/* By the file's node numbers. An array that the file may lack is then all zero. */
typedef struct FileTree {
    Import *import;
    double weight;
    Json place;
    uint32_t count;
    const int32_t *left;
    const int32_t *right;
    const int32_t *features;
    const int32_t *default_left;
    const int32_t *by_category;
    const float *values;
    const float *gains;
    const float *covers;
    const int32_t **codes;
    uint32_t *code_counts;
} FileTree;

static const float *statistics(Import *import, Json array, uint32_t count)
{
    return array.is_there ? json_floats(array, count)
                          : ATTEMPT_ARRAY(&import->attempt, float, count);
}

static void read_codes(Import *import, FileTree *file, Json codes, Json nodes, Json starts,
                       Json sizes)
{
    file->codes = ATTEMPT_ARRAY(&import->attempt, const int32_t *, file->count);
    file->code_counts = ATTEMPT_ARRAY(&import->attempt, uint32_t, file->count);
    uint32_t sets = json_count(nodes);
    if (sets == 0)
        return;
    uint32_t total = json_count(codes);
    const int32_t *all = json_integers(codes, total, 0, INT32_MAX);
    const int32_t *node = json_integers(nodes, sets, 0, (int32_t)file->count - 1);
    const int32_t *start = json_integers(starts, sets, 0, (int32_t)total);
    const int32_t *size = json_integers(sizes, sets, 0, (int32_t)total);
    for (uint32_t i = 0, end = 0; i < sets; i++) {
        bool overlaps = (uint32_t)start[i] < end;
        end = (uint32_t)start[i] + size[i];
        if (overlaps || end > total || file->codes[node[i]])
            json_refuse(starts, "the categories of node %d are out of place", node[i]);
        file->codes[node[i]] = all + start[i];
        file->code_counts[node[i]] = size[i];
    }
}

static FileTree read_arrays(Import *import, Json source)
{
    Json parameters, left, right, features, default_left, kinds, values, gains, covers;
    Json codes, nodes, starts, sizes, node_count, leaf_size;
    JSON_FIND(source, {"tree_param", &parameters}, {"left_children", &left},
              {"right_children", &right}, {"split_indices", &features},
              {"default_left", &default_left}, {"split_type", &kinds},
              {"split_conditions", &values}, {"loss_changes", &gains}, {"sum_hessian", &covers},
              {"categories", &codes}, {"categories_nodes", &nodes},
              {"categories_segments", &starts}, {"categories_sizes", &sizes});
    JSON_FIND(parameters, {"num_nodes", &node_count}, {"size_leaf_vector", &leaf_size});
    if (leaf_size.is_there && json_integer(leaf_size, 0, INT32_MAX) > 1)
        UNSUPPORTED(import, "Train with multi_strategy one_output_per_tree.",
                    "trees with vector leaves cannot be imported");
    uint32_t count = json_integer(node_count, 1, INT32_MAX);
    FileTree file = {.import = import, .place = source, .count = count};
    file.left = json_integers(left, count, NO_CHILD, (int32_t)count - 1);
    file.right = json_integers(right, count, NO_CHILD, (int32_t)count - 1);
    file.features = json_integers(features, count, INT32_MIN, INT32_MAX);
    file.default_left = json_integers(default_left, count, 0, 1);
    file.by_category = kinds.is_there ? json_integers(kinds, count, 0, 1)
                                      : ATTEMPT_ARRAY(&import->attempt, int32_t, count);
    file.values = json_floats(values, count);
    file.gains = statistics(import, gains, count);
    file.covers = statistics(import, covers, count);
    read_codes(import, &file, codes, nodes, starts, sizes);
    return file;
}

static void build_set(Import *import, const int32_t *codes, uint32_t count, TreeNode *node)
{
    uint32_t end = 0;
    for (uint32_t i = 0; i < count; i++) {
        allow_cancel();
        end = GREATER(end, (uint32_t)codes[i] + 1);
    }
    uint32_t *set = import_set(import, end);
    for (uint32_t i = 0; i < count; i++) {
        allow_cancel();
        set_add(set, codes[i]);
    }
    node_take_set(node, set, end);
}

static TreeNode read_node(void *context, uint32_t number, Children *children)
{
    const FileTree *file = context;
    Import *import = file->import;
    *children = (Children){file->left[number], file->right[number]};
    TreeNode node = {.cover = GREATER(finite_or_zero(file->covers[number]), 0)};
    if (file->left[number] == NO_CHILD) {
        node.value = file->values[number] * file->weight;
        if (!isfinite(node.value))
            json_refuse(file->place, "leaf %u of a tree is not finite", number);
        return node;
    }
    node.feature = file->features[number];
    if (node.feature >= import->feature_count)
        json_refuse(file->place, "node %u of a tree splits on feature %d, but num_feature is %u",
                    number, file->features[number], import->feature_count);
    node.missing_right = !file->default_left[number];
    node.gain = finite_or_zero(file->gains[number]);
    node.kind = file->by_category[number] ? NODE_CATEGORY : NODE_ROUNDED;
    if (node.kind == NODE_CATEGORY ? !file->codes[number] : isnan(file->values[number]))
        json_refuse(file->place, "node %u of a tree has neither a threshold nor categories",
                    number);
    if (node.kind == NODE_CATEGORY)
        build_set(import, file->codes[number], file->code_counts[number], &node);
    else
        node.value = file->values[number];
    return node;
}

void xgboost_read_tree(Import *import, Json source, double weight, Tree *tree)
{
    FileTree file = read_arrays(import, source);
    file.weight = weight;
    import_tree(import, &(NodeSource){file.count, read_node, &file}, tree);
}
