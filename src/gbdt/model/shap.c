#include "gbdt/model/shap.h"

#define NO_FEATURE UINT32_MAX

/* A branch that no row takes would divide by zero. */
#define LEAST_SHARE 1e-12

typedef struct Walk {
    Explanation *explanation;
    const Tree *tree;
    uint32_t root;
} Walk;

/* The path has `length` elements before this one. */
static void extend(PathElement *path, uint32_t length, PathElement added)
{
    path[length] = added;
    path[length].weight = length == 0;
    for (uint32_t i = length; i--;) {
        path[i + 1].weight += added.share_known * path[i].weight * (i + 1) / (length + 1);
        path[i].weight *= added.share_unknown * (length - i) / (length + 1);
    }
}

/* Undoes the extension by one element, in place or only to sum the weights that it leaves. */
static double unwind(PathElement *path, uint32_t last, uint32_t removed, bool in_place)
{
    PathElement element = path[removed];
    double carried = path[last].weight;
    double sum = 0;
    for (uint32_t i = last; i--;) {
        double unknown = element.share_unknown * (last - i) / (last + 1);
        double weight = element.share_known != 0 ? carried * (last + 1) / (i + 1)
                        : unknown > 0            ? path[i].weight / unknown
                                                 : 0;
        carried = path[i].weight - weight * unknown;
        sum += weight;
        if (in_place)
            path[i].weight = weight;
    }
    for (uint32_t i = removed; in_place && i < last; i++)
        path[i] = (PathElement){path[i + 1].feature, path[i + 1].share_unknown,
                                path[i + 1].share_known, path[i].weight};
    return sum;
}

static void credit_leaf(const Walk *walk, PathElement *path, uint32_t last, double value)
{
    double reach = 1;
    for (uint32_t i = 1; i <= last; i++) {
        walk->explanation->contributions[path[i].feature] +=
            unwind(path, last, i, false) * (path[i].share_known - path[i].share_unknown) * value;
        reach *= path[i].share_unknown;
    }
    walk->explanation->base += reach * value;
}

static double left_share(const Tree *tree, const TreeNode *node)
{
    double left = tree->nodes[node->left].cover;
    double both = left + tree->nodes[node->left + 1].cover;
    return both > 0 ? LESSER(GREATER(left / both, LEAST_SHARE), 1 - LEAST_SHARE) : 0.5;
}

/* Each call has its own copy of the path, just after its caller's. */
static void visit(const Walk *walk, uint32_t number, PathElement *before, uint32_t length,
                  PathElement added)
{
    PathElement *path = memcpy(before + length, before, length * sizeof *path);
    extend(path, length++, added);
    const TreeNode *node = &walk->tree->nodes[number];
    if (node->kind == NODE_LEAF) {
        credit_leaf(walk, path, length - 1, node->value);
        return;
    }
    const Forest *forest = walk->explanation->forest;
    const Step *step = &forest->steps[walk->root + number];
    PathElement next = {step_feature(step), 1, 1, 0};
    for (uint32_t i = 1; i < length; i++)
        if (path[i].feature == next.feature) {
            next = path[i];
            unwind(path, --length, i, true);
            break;
        }
    bool right = step_goes_right(step, forest->sets, walk->explanation->slots[2 * next.feature]);
    double share = left_share(walk->tree, node);
    visit(walk, node->left, path, length,
          (PathElement){next.feature, next.share_unknown * share, right ? 0 : next.share_known, 0});
    visit(walk, node->left + 1, path, length,
          (PathElement){next.feature, next.share_unknown * (1 - share),
                        right ? next.share_known : 0, 0});
}

void shap_add_tree(Explanation *explanation, const Tree *tree, uint32_t number)
{
    Walk walk = {explanation, tree, explanation->forest->roots[number].step};
    visit(&walk, 0, explanation->paths, 0, (PathElement){NO_FEATURE, 1, 1, 0});
}
