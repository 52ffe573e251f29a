/*
 * Exact SHAP values for trees: the path-dependent TreeSHAP of Lundberg, Erion and Lee, "Consistent
 * Individualized Feature Attribution for Tree Ensembles" (2018).
 *
 * A feature's SHAP value is how much knowing it changes the prediction, averaged over all orders in
 * which the features could become known. At a split on a known feature a row follows its own
 * branch. At an unknown one it follows both, in proportion to their covers. So each feature on the
 * path to a leaf has two factors: one_fraction, for when it is known, and zero_fraction, for when
 * it is not.
 *
 * A leaf gives a feature its value, times that feature's (one_fraction - zero_fraction), times the
 * integral from 0 to 1 of the product, over the path's other features, of
 *
 *   t * one_fraction + (1 - t) * zero_fraction.
 *
 * That is a polynomial in t, which Gauss-Legendre quadrature integrates exactly from its values at
 * a few points. One walk of the tree carries the products at those points down, and their sums over
 * the leaves back up. The factors are never negative, so a deep tree loses no digits, as it does by
 * the paper's recurrence.
 */
#include "gbdt/model/shap.h"

#include "common/cancel.h"

#define NEWTON_STEPS 6

/* The roots of a Legendre polynomial, by Newton's method, moved to the interval from 0 to 1. */
static void find_quadrature_points(uint32_t count, double *points, double *weights)
{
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
        weights[i] = 1 / ((1 - x * x) * derivative * derivative);
    }
}

bool shap_start(Explanation *explanation, const Forest *forest, uint32_t feature_count,
                const double *slots, const Arena *arena)
{
    size_t depth = 0;
    for (uint32_t i = 0; i < forest->tree_count; i++)
        depth = GREATER(depth, forest->roots[i].depth);
    uint32_t count = LESSER(depth, feature_count) / 2 + 1;
    double *numbers = ARENA_ARRAY(arena, double, (2 + 2 * (depth + 1)) * count);
    *explanation = (Explanation){.contributions = ARENA_ARRAY(arena, double, feature_count),
                                 .forest = forest,
                                 .slots = slots,
                                 .fractions = ARENA_ARRAY(arena, PathFractions, feature_count),
                                 .point_count = count};
    if (!numbers || !explanation->contributions || !explanation->fractions)
        return false;
    explanation->points = numbers;
    explanation->weights = explanation->points + count;
    explanation->products = explanation->weights + count;
    explanation->totals = explanation->products + (depth + 1) * count;
    find_quadrature_points(count, explanation->points, explanation->weights);
    for (uint32_t i = 0; i < count; i++)
        explanation->products[i] = 1;
    for (uint32_t i = 0; i < feature_count; i++)
        explanation->fractions[i] = (PathFractions){1, 1};
    return true;
}

static double factor_at(PathFractions path, double t)
{
    return t * path.one_fraction + (1 - t) * path.zero_fraction;
}

/* What turns a leaf's whole product into the feature's integrand. */
static double credit_at(PathFractions path, double t)
{
    return path.one_fraction != 0 ? (1 - path.zero_fraction) / factor_at(path, t) : -1 / (1 - t);
}

typedef struct Walk {
    Explanation *explanation;
    const TreeNode *nodes;
    const Step *steps;
} Walk;

/*
 * Starts from the products for this depth, and leaves in this depth's totals the sum, over the
 * leaves below, of each one's value times its products.
 */
static void visit(const Walk *walk, uint32_t number, size_t depth, double reach)
{
    Explanation *explanation = walk->explanation;
    uint32_t count = explanation->point_count;
    double *products = explanation->products + depth * count;
    double *totals = explanation->totals + depth * count;
    const TreeNode *node = &walk->nodes[number];
    double value = node->kind == NODE_LEAF ? node->value : 0;
    explanation->base += reach * value;
    for (uint32_t i = 0; i < count; i++)
        totals[i] = products[i] * value;
    allow_cancel();
    if (node->kind == NODE_LEAF)
        return;

    uint32_t tested = step_feature(&walk->steps[number]);
    uint32_t feature = forest_source(explanation->forest, tested);
    bool right = step_goes_right(&walk->steps[number], explanation->forest->sets,
                                 explanation->slots[2 * tested]);
    double cover = walk->nodes[node->left].cover + walk->nodes[node->left + 1].cover;
    const PathFractions before = explanation->fractions[feature];
    for (uint32_t side = 0; side < 2; side++) {
        double share = cover > 0 ? walk->nodes[node->left + side].cover / cover : 0.5;
        PathFractions after = explanation->fractions[feature] =
            (PathFractions){side == right ? before.one_fraction : 0, before.zero_fraction * share};
        for (uint32_t i = 0; i < count; i++) {
            double t = explanation->points[i];
            products[count + i] =
                products[i] *
                (before.one_fraction != 0 ? factor_at(after, t) / factor_at(before, t) : share);
        }
        visit(walk, node->left + side, depth + 1, reach * share);
        /* An earlier split on the feature credits these leaves too, so only the change counts. */
        for (uint32_t i = 0; i < count; i++) {
            double t = explanation->points[i];
            explanation->contributions[feature] += explanation->weights[i] * totals[count + i] *
                                                   (credit_at(after, t) - credit_at(before, t));
            totals[i] += totals[count + i];
        }
    }
    explanation->fractions[feature] = before;
}

void shap_add_tree(Explanation *explanation, const Tree *tree, uint32_t number)
{
    const Forest *forest = explanation->forest;
    visit(&(Walk){explanation, tree->nodes, forest->steps + forest->roots[number].step}, 0, 0, 1);
}
