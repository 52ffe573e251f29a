/*
 * Exact SHAP values for trees: those of the path-dependent TreeSHAP of Lundberg, Erion and Lee,
 * "Consistent Individualized Feature Attribution for Tree Ensembles" (2018).
 *
 * A feature's SHAP value is how much knowing it changes the prediction, averaged over all orders in
 * which the features could become known. At a split on a known feature a row follows its own
 * branch. At an unknown one it follows both, in proportion to their covers.
 *
 * Let each feature be known with a probability t of its own. The SHAP value is then the derivative
 * of the expected leaf by that feature's t, integrated as all the t go from 0 to 1 together. The
 * integrand is a polynomial, with a degree below the number of features on a path, so
 * Gauss-Legendre quadrature integrates it exactly from half as many points.
 *
 * At each point, the row takes a random walk down the tree. Suppose that it has come to a split,
 * and that a share z of the cover passes the earlier splits on the same feature. If the row's own
 * value does not pass them, the feature must be unknown. Otherwise it is known with probability
 *
 *   k = t / (t + (1 - t) * z).
 *
 * With s for the right side's share of the cover, and a "pull" of 1 - s if the row's value goes
 * right or -s if it goes left, the walk goes right with probability s + k * pull. So the split adds
 * to its feature's derivative
 *
 *   (the probability of reaching it) * dk/dt * pull * (the right side's mean - the left side's).
 *
 * One visit of the tree carries the probabilities down and the means up. Both are weighted means,
 * so a deep tree loses no digits, as it does by the paper's recurrence. k and dk/dt do not depend
 * on the row, and are computed here, so the walk does not divide. Neither does the order of the
 * visit, so many rows can take it in step, in a CPU's vectors or a GPU's warps.
 */
#include "gbdt/model/shap_steps.h"

#define NEWTON_STEPS 6

/* The roots of a Legendre polynomial, by Newton's method, moved to the interval from 0 to 1. */
static bool find_quadrature(uint32_t count, const Arena *arena, Quadrature *quadrature)
{
    double *points = ARENA_ARRAY(arena, double, 2 * count);
    if (!points)
        return false;
    *quadrature = (Quadrature){points, points + count};
    for (uint32_t i = 0; i < count; i++) {
        double x = cos(M_PI * (i + 0.75) / (count + 0.5));
        double derivative = 1;
        for (int step = 0; step < NEWTON_STEPS; step++) {
            double legendre = 1;
            double before = 0;
            for (uint32_t degree = 1; degree <= count; degree++) {
                double next = ((2 * degree - 1) * x * legendre - (degree - 1) * before) / degree;
                before = legendre;
                legendre = next;
            }
            derivative = count * (x * legendre - before) / (x * x - 1);
            x -= legendre / derivative;
        }
        points[i] = (1 + x) / 2;
        quadrature->weights[i] = 1 / ((1 - x * x) * derivative * derivative);
    }
    return true;
}

static uint32_t points_per_split(const Forest *forest, uint32_t tree)
{
    return divide_up(LESSER(forest->roots[tree].depth, forest->feature_count), 2);
}

static void list_features(Explainer *explainer, const UsedFeatures *used)
{
    const Model *model = explainer->model;
    uint32_t next = 0;
    for (const Field *field = model->fields; field < model->fields + model->field_count; field++) {
        uint32_t first = next;
        for (; next < used->count && used->features[next] < field->first + field->width; next++) {
            allow_cancel();
            explainer->places[next] = explainer->feature_count;
            explainer->features[explainer->feature_count++] = used->features[next];
        }
        if (next == first && !field_is_list(field->kind))
            explainer->features[explainer->feature_count++] = field->first;
    }
}

bool explainer_start(Explainer *explainer, const Model *model, const UsedFeatures *used,
                     const Forest *forest, const Arena *arena)
{
    size_t most_features = (size_t)model->field_count + used->count;
    *explainer = (Explainer){.model = model,
                             .forest = forest,
                             .features = ARENA_ARRAY(arena, uint32_t, most_features),
                             .places = ARENA_ARRAY(arena, uint32_t, used->count),
                             .last_depths = ARENA_ARRAY(arena, uint8_t, most_features)};
    if (!explainer->features || !explainer->places || !explainer->last_depths)
        return false;
    list_features(explainer, used);
    for (uint32_t tree = 0; tree < forest->tree_count; tree++) {
        allow_cancel();
        uint32_t count = points_per_split(forest, tree);
        Quadrature *quadrature = &explainer->quadratures[count];
        if (count > 0 && !quadrature->points && !find_quadrature(count, arena, quadrature))
            return false;
        explainer->stack_size = GREATER(explainer->stack_size,
                                        (forest->roots[tree].depth + 1) * shap_frame_size(count));
    }
    return true;
}

size_t explainer_count_points(const Explainer *explainer, uint32_t tree)
{
    return (size_t)(explainer->model->trees[tree].node_count / 2) *
           points_per_split(explainer->forest, tree);
}

/* A split on the path that is being laid out. */
typedef struct Ancestor {
    ShapSplit *split;
    const TreeNode *children;
    double shares[2];
    double passing; /* z */
    double reach;   /* its share of the root's cover */
    uint32_t sides_begun;
} Ancestor;

/* Makes the node the path's last, at this depth. */
static void add_split(const Explainer *explainer, uint32_t tree, uint32_t node, Ancestor *path,
                      uint32_t depth, ShapTrees *list)
{
    const Forest *forest = explainer->forest;
    const TreeNode *nodes = explainer->model->trees[tree].nodes;
    const TreeNode *children = nodes + nodes[node].left;
    const Step *step = &forest->steps[forest->roots[tree].step + node];
    double cover = children[0].cover + children[1].cover;
    ShapSplit *split = &list->splits[list->split_count++];
    Ancestor *own = &path[depth];
    *own = (Ancestor){split, children, .passing = 1, .reach = 1};
    *split = (ShapSplit){.step = *step,
                         .first_point = list->point_count,
                         .feature = explainer->places[forest_source(forest, step_feature(step))],
                         .point_count = points_per_split(forest, tree),
                         .depth = depth};
    for (int side = 0; side < 2; side++) {
        own->shares[side] = cover > 0 ? children[side].cover / cover : 0.5;
        split->is_leaf[side] = children[side].kind == NODE_LEAF;
        split->leaves[side] = split->is_leaf[side] ? children[side].value : 0;
    }
    split->right_share = own->shares[1];
    if (depth > 0) {
        const Ancestor *parent = own - 1;
        split->side = parent->sides_begun - 1;
        split->back_to_parent = split - parent->split;
        own->reach = parent->reach * parent->shares[split->side];
    }
    uint8_t *last_depth = &explainer->last_depths[split->feature];
    if (*last_depth > 0) {
        const Ancestor *earlier = &path[split->earlier_depth = *last_depth - 1];
        split->earlier_way = earlier->sides_begun == 2 ? 1 : -1;
        own->passing = earlier->passing * earlier->shares[earlier->sides_begun - 1];
    }
    *last_depth = depth + 1;
    const Quadrature *quadrature = &explainer->quadratures[split->point_count];
    for (uint32_t i = 0; i < split->point_count; i++) {
        double t = quadrature->points[i];
        double inverse = 1 / (t + (1 - t) * own->passing);
        list->points[list->point_count++] =
            (ShapPoint){t * inverse, quadrature->weights[i] * own->passing * inverse * inverse};
    }
}

double explainer_add_tree(const Explainer *explainer, uint32_t tree, ShapTrees *list)
{
    const TreeNode *nodes = explainer->model->trees[tree].nodes;
    if (nodes->kind == NODE_LEAF)
        return nodes->value;
    double mean = 0;
    Ancestor path[MAX_TREE_DEPTH];
    add_split(explainer, tree, 0, path, 0, list);
    for (uint32_t length = 1; length > 0;) {
        allow_cancel();
        Ancestor *last = &path[length - 1];
        if (last->sides_begun == 2) {
            ShapSplit *latest = &list->splits[list->split_count - 1];
            latest->closes += latest != last->split;
            explainer->last_depths[last->split->feature] =
                last->split->earlier_way ? last->split->earlier_depth + 1 : 0;
            length--;
            continue;
        }
        uint32_t side = last->sides_begun++;
        if (last->split->is_leaf[side])
            mean += last->reach * last->shares[side] * last->split->leaves[side];
        else
            add_split(explainer, tree, last->children + side - nodes, path, length++, list);
    }
    return mean;
}

double *explain_row(const Explainer *explainer, const double *slots, uint32_t output,
                    const Arena *arena, double *base)
{
    const Model *model = explainer->model;
    size_t most_points = 0;
    for (uint32_t tree = 0; tree < model->tree_count; tree++)
        most_points = GREATER(most_points, explainer_count_points(explainer, tree));
    const ShapTrees empty = {ARENA_ARRAY(arena, ShapSplit, model_largest_tree(model) / 2),
                             ARENA_ARRAY(arena, ShapPoint, most_points),
                             .sets = explainer->forest->sets};
    const ShapRows row = {slots,
                          ARENA_ARRAY(arena, double, explainer->feature_count),
                          ARENA_ARRAY(arena, double, explainer->stack_size),
                          .value_stride = 2,
                          .stride = 1,
                          .count = 1};
    if (!empty.splits || !empty.points || !row.contributions || !row.stack)
        return NULL;
    *base = model->base_margins[output];
    for (uint32_t tree = 0; tree < model->tree_count; tree++) {
        if (model->trees[tree].output != output)
            continue;
        ShapTrees list = empty;
        *base += explainer_add_tree(explainer, tree, &list);
        shap_walk(&row, &list, 0, list.split_count);
    }
    return row.contributions;
}
