/*
 * Decides which candidates are objects.
 *
 * The chance model is the candidate's own neighbourhood: a point finds an edge as often as points
 * at random places there do. Faint edges are everywhere in a photograph and strong ones are rare,
 * so edges are counted at each contrast, with and without those whose contrast is reversed, and
 * with only those that fit exactly. Chance then bears on a candidate in two ways:
 *
 * - It must not explain the edges, by the test of hough/significance.h.
 * - It must not explain the score. Where an object is absent its points still find edges by chance,
 *   so one line of print scores well on any other. An object has min_score without those. Parts
 *   come in numbers, so the more have cleared this bar, the lower it is for the rest. It is also
 *   lower for a candidate with far more evidence than a likeness has.
 *
 * Candidates are taken clearest first, and each object claims the edges that it has found. Those
 * that follow are judged on the edges that are left. Parts may overlap and interlock, so their
 * boxes could not tell a second object from a second pose of the first. A claim has the direction
 * of the template's point, so one that strays across a seam takes nothing from the neighbour.
 *
 * A template whose contours run off its border may show edges that its neighbours share, as a
 * square of a chessboard does. Its objects claim only their own side of an edge. It may also show
 * only a piece of its part, which fits one part in several ways, so they claim their middle too.
 */
#include <limits.h>
#include <stdlib.h>

#include "hough/shapes/shape.h"
#include "hough/significance.h"

/* Contrast counts in octaves, of which a gradient has no more than a grey has bits. */
#define CONTRASTS CHAR_BIT

/* Even bars that are packed side by side have their middles farther apart than this. */
#define SAME_PLACE_RADII 0.2F

/* A chance likeness in a photograph is seldom more significant than this. */
#define LOOKALIKE_SIGNIFICANCE 40

/* A claim reaches a cell farther each way, so that the points' claims join into an outline. */
#define CELL_SIDE (BLUR_PIXELS / 2)

typedef struct Claim {
    uint16_t directions; /* of the edges near the cell that belong to objects */
    bool is_middle;
} Claim;

typedef struct Selection {
    const Outline *outline;
    const ShapeSearch *search;
    Claim *claims[MAX_LEVELS]; /* for each level on which there is an object */
    uint32_t clear;            /* the objects that have min_score with no help from chance */
} Selection;

/* Which edges are counted. A small shape in a crowded picture may pass only by the last. */
typedef enum Counted { EITHER_CONTRAST, SAME_CONTRAST, EXACT_EDGES, COUNTINGS } Counted;

/* Sums over the edges of some contrasts. */
typedef struct Tally {
    double weight;
    double successes; /* among their trials */
    double by_chance; /* among SAMPLE_SIZE */
} Tally;

/* What chance makes of a candidate, by the counting that suits it best. */
typedef struct Verdict {
    double significance;
    double margin; /* of its score over min_score, as a multiple of what chance could have added */
    double shares[COUNTINGS];
} Verdict;

static int best_first(const void *first, const void *second)
{
    const Candidate *a = &(*(Evidence *const *)first)->candidate;
    const Candidate *b = &(*(Evidence *const *)second)->candidate;
    return COMPARE_OR(b->score, a->score, memcmp((const char *)a, (const char *)b, sizeof *a));
}

static EdgeModel weighed_model(const Outline *outline, const Candidate *candidate)
{
    EdgeModel model = model_for(&outline->on_host, candidate->pose.scale, candidate->level);
    return (EdgeModel){model.items, LESSER(model.count, SAMPLE_SIZE)};
}

/*
 * Edges weigh by how they face along any axis, and a little for noise. A part's shadow, or the part
 * turned about, may fit as well as the part, but is fainter or reversed. So a rank goes by
 * contrast.
 */
static float score_of(EdgeModel model, const Support *found, Vec2f axis, bool is_rank)
{
    float sum = 0;
    float most = 0;
    for (uint32_t i = 0; i < model.count; i++) {
        float facing = dot(axis, model.items[i].edge.normal);
        float weight = model.items[i].weight * (facing * facing + (1 - STRAIGHT_COSINE) / 2);
        int times = is_rank ? found[i].contrast + (found[i].fit > 0) : 1;
        sum += weight * (float)(abs(found[i].fit) * times);
        most += weight * INT8_MAX;
    }
    return sum / most;
}

/* A bar has most of a thin L's outline, but few of the edges that keep an L from sliding. */
static bool is_held_on_every_axis(EdgeModel model, const Support *found, float min_score)
{
    for (int axis = 0; axis < DIRECTIONS / 2; axis++)
        if (score_of(model, found, direction_of((float)axis / DIRECTIONS), false) <
            PASSING_SHARE * min_score)
            return false;
    return true;
}

static Claim *claim_at(const Selection *selection, uint32_t level, int32_t x, int32_t y)
{
    const GradientField *field = &selection->search->pyramid.fields[level];
    return selection->claims[level] + clamp_index(x, field->width) / CELL_SIDE +
           clamp_index(y, field->height) / CELL_SIDE * divide_up(field->width, CELL_SIDE);
}

/* Slivers of a template's neighbours lie on other objects, so they neither claim nor give way. */
static bool is_sliver(const Outline *outline, const ModelPoint *point)
{
    return point->escapes && outline->on_host.escaping < PATCH_SHARE;
}

static bool claim_edges(Workspace *host, Selection *selection, EdgeModel model,
                        const Evidence *evidence)
{
    const Outline *outline = selection->outline;
    const Pose *pose = &evidence->candidate.pose;
    uint32_t level = evidence->candidate.level;
    const GradientField *field = &selection->search->pyramid.fields[level];
    size_t cells = divide_up(field->width, CELL_SIDE) * divide_up(field->height, CELL_SIDE);
    if (!selection->claims[level] &&
        !(selection->claims[level] = ALLOCATE_ZEROED(host, Claim, cells)))
        return false;
    for (uint32_t i = 0; i < model.count; i++) {
        if (!evidence->found[i].fit || is_sliver(outline, &model.items[i]))
            continue;
        Spot spot = evidence->spots[i];
        /* Its own direction and those beside it, of which the last is beside the first. */
        uint32_t directions = 7U << (spot.direction - 1U) % DIRECTIONS;
        for (int32_t y = spot.y - CELL_SIDE; y <= spot.y + CELL_SIDE; y += CELL_SIDE)
            for (int32_t x = spot.x - CELL_SIDE; x <= spot.x + CELL_SIDE; x += CELL_SIDE)
                claim_at(selection, level, x, y)->directions |=
                    directions | directions >> DIRECTIONS;
    }
    Vec2f middle = scaled(pose->place, 1 / (float)(1U << level));
    int32_t reach = (int32_t)(SAME_PLACE_RADII * outline->on_host.radius * pose->scale) >> level;
    for (int32_t dy = -reach; outline->on_host.escaping > 0 && dy <= reach; dy++)
        for (int32_t dx = -reach; dx <= reach; dx++)
            claim_at(selection, level, (int32_t)middle.x + dx, (int32_t)middle.y + dy)->is_middle =
                true;
    return true;
}

/* Takes the claimed edges from the evidence. Returns false if the candidate's place is taken. */
static bool drop_claimed(const Selection *selection, EdgeModel model, Evidence *evidence)
{
    uint32_t own = evidence->candidate.level;
    for (uint32_t level = 0; level < MAX_LEVELS; level++) {
        if (!selection->claims[level])
            continue;
        Vec2f middle = scaled(evidence->candidate.pose.place, 1 / (float)(1U << level));
        if (claim_at(selection, level, (int32_t)middle.x, (int32_t)middle.y)->is_middle)
            return false;
        for (uint32_t i = 0; i < model.count; i++) {
            Spot spot = evidence->spots[i];
            const Claim *claim =
                claim_at(selection, level, spot.x << own >> level, spot.y << own >> level);
            /* A reversed edge also gives way to an object that has it the right way round. */
            uint32_t actual = spot.direction ^ (evidence->found[i].fit < 0) * DIRECTIONS / 2;
            if (claim->directions & (1U << spot.direction | 1U << actual) &&
                !is_sliver(selection->outline, &model.items[i]))
                evidence->found[i].fit = 0;
        }
    }
    return true;
}

static double credit_of(Support support, Counted counted)
{
    if (counted == EXACT_EDGES)
        return support.is_exact && support.fit != 0;
    return (double)(counted == EITHER_CONTRAST ? abs(support.fit) : GREATER(support.fit, 0)) /
           INT8_MAX;
}

/* The tests are those of each pose that differs from the others by a pixel of the score's level. */
static double count_tests(const ShapeSearch *search, const Candidate *candidate)
{
    const GradientField *field = &search->pyramid.fields[candidate->level];
    double radius = search->models.radius * candidate->pose.scale / (float)(1U << candidate->level);
    double angles = 1 + (search->max_angle - search->min_angle) * RADIANS_PER_TURN * radius;
    double scales = 1 + log((double)search->max_scale / search->min_scale) * radius;
    return (double)COUNTINGS * CONTRASTS * field->width * field->height * angles * scales;
}

static void weigh_edges(const ShapeSearch *search, EdgeModel model, const Evidence *evidence,
                        Counted counted, Verdict *verdict)
{
    Tally of[CONTRASTS] = {0};
    double weights = 0;
    double trials = 0;
    for (uint32_t i = 0; i < model.count; i++) {
        double credit = credit_of(evidence->found[i], counted);
        of[evidence->found[i].contrast].weight += credit * model.items[i].weight;
        of[evidence->found[i].contrast].successes += credit * model.items[i].trials;
        weights += model.items[i].weight;
        trials += model.items[i].trials;
    }
    for (const Support *found = evidence->by_chance; found < evidence->by_chance + SAMPLE_SIZE;
         found++)
        of[found->contrast].by_chance += credit_of(*found, counted);
    /*
     * A piece of edge that is exact all along is so at both its ends, which is two trials. Exact
     * edges also tell more poses apart, in x, in y and in the angle.
     */
    double times = counted == EXACT_EDGES ? 2 : 1;
    double log_tests =
        log(count_tests(search, &evidence->candidate)) + (times - 1) * 3 * log(DEVIATIONS);
    Tally sum = {0};
    for (const Tally *tally = of + CONTRASTS; tally-- > of;) {
        sum = (Tally){sum.weight + tally->weight, sum.successes + tally->successes,
                      sum.by_chance + tally->by_chance};
        if (tally->weight == 0)
            continue;
        /* The chance is only estimated, so it is taken one hit and one deviation higher. */
        double chance = (sum.by_chance + 1 + sqrt(sum.by_chance + 1)) / SAMPLE_SIZE;
        double log_tail =
            log_binomial_tail(round(times * trials), floor(times * sum.successes), chance);
        verdict->significance = fmax(verdict->significance, significance_of(log_tests, log_tail));
        /* What missing points find is a deviation higher too: 1 / (2 sqrt(n)) for n trials. */
        double added =
            (1 - search->min_score) * (sum.by_chance / SAMPLE_SIZE + 1 / (2 * sqrt(trials)));
        double above = sum.weight / weights - search->min_score;
        if (counted != EXACT_EDGES && above >= 0)
            verdict->margin = fmax(verdict->margin, added > 0 ? above / added : 1);
    }
    verdict->shares[counted] = sum.weight / weights;
}

/* Returns the candidate's significance, or 0 if it is no object. */
static double judge(Selection *selection, EdgeModel model, Evidence left)
{
    float min_score = selection->search->min_score;
    if (!drop_claimed(selection, model, &left) ||
        score_of(model, left.found, vec2f(0, 0), false) < min_score)
        return 0;
    Verdict verdict = {0};
    for (Counted counted = 0; counted < COUNTINGS; counted++)
        weigh_edges(selection->search, model, &left, counted, &verdict);
    /*
     * Chance is held against it in full, up to two lookalikes' evidence or two clear objects. A
     * part may lie mostly on something darker, but a negative has only stray edges the right way.
     */
    double lookalikes = verdict.significance / LOOKALIKE_SIGNIFICANCE;
    if (!is_meaningful(verdict.significance) ||
        verdict.shares[SAME_CONTRAST] < 2 * STRAY_SHARE * verdict.shares[EITHER_CONTRAST] ||
        verdict.margin * fmax(fmax(lookalikes, selection->clear) / 2, 1) < 1 ||
        (lookalikes < 1 && !is_held_on_every_axis(model, left.found, min_score)))
        return 0;
    selection->clear += verdict.margin >= 1;
    return verdict.significance;
}

bool select_objects(Workspace *host, const Outline *outline, const ShapeSearch *search,
                    Evidence *evidence, uint32_t count, Objects *objects)
{
    Selection selection = {.outline = outline, .search = search};
    Evidence **ranked = ALLOCATE(host, Evidence *, count);
    *objects = (Objects){outline, .found.items = ALLOCATE(host, Candidate, count)};
    if (!ranked || !objects->found.items)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        ranked[i] = &evidence[i];
        evidence[i].candidate.score = score_of(weighed_model(outline, &evidence[i].candidate),
                                               evidence[i].found, vec2f(0, 0), true);
    }
    if (!sort_items(host, ranked, count, sizeof(Evidence *), best_first))
        return false;
    for (uint32_t i = 0; i < count && is_running(host); i++) {
        EdgeModel model = weighed_model(outline, &ranked[i]->candidate);
        double significance = judge(&selection, model, *ranked[i]);
        if (significance == 0)
            continue;
        if (!claim_edges(host, &selection, model, ranked[i]))
            return false;
        ranked[i]->candidate.score = score_of(model, ranked[i]->found, vec2f(0, 0), false);
        objects->found.items[objects->found.count++] = ranked[i]->candidate;
        objects->significance = hypot(objects->significance, significance);
    }
    return is_running(host);
}
