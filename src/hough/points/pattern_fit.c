/*
 * Iterated closest points, with Tukey's weights, which keep out the clutter beside a missing point.
 * A point of an outline is drawn to the scene's only across the outline, since the scene may have
 * been sampled at other places along it. A slight hold along it keeps a circle from spinning.
 */
#include "hough/points/pattern.h"

/* Asks that a point which is `arm` from the centre moves by `miss`, as seen along `direction`. */
static void add_equation(Equations rows, Vec2d arm, Vec2d miss, Vec2d direction, double weight)
{
    double terms[] = {direction.x, direction.y, direction.y * arm.x - direction.x * arm.y,
                      planar_dot(direction, arm), planar_dot(direction, miss)};
    equations_add(rows, terms, weight);
}

/* The scale and the angle are solved first and kept in range, and then the place to suit them. */
static Placement solve_placement(const PoseRange *range, Equations rows, Placement from)
{
    equations_eliminate(rows, FLT_EPSILON);
    double moves[UNKNOWNS] = {0};
    double scale = planar_length(from.turn);
    double grown = scale * (1 + equations_solve(rows, MOVE_SCALE, moves));
    moves[MOVE_SCALE] = fmin(fmax(grown, range->min_scale), range->max_scale) / scale - 1;
    Vec2d change = planar_unit(planar(1, equations_solve(rows, MOVE_ANGLE, moves)));
    Vec2d turn =
        within_range(range, planar_times(from.turn, planar_scaled(change, 1 + moves[MOVE_SCALE])));
    moves[MOVE_ANGLE] = planar_times(turn, planar(from.turn.x, -from.turn.y)).y / (scale * scale);
    moves[MOVE_Y] = equations_solve(rows, MOVE_Y, moves);
    return (Placement){
        planar_plus(from.place, planar(equations_solve(rows, MOVE_X, moves), moves[MOVE_Y])), turn};
}

double pattern_fit(const Pattern *pattern, Placement *placement)
{
    const PatternSearch *search = &pattern->search;
    double tolerance = tolerance_at(search->vote_tolerance, placement->turn);
    double cutoff = 2 * tolerance;
    double misfit = tolerance * tolerance;
    for (int round = 0; round < MAX_FITS; round++) {
        Equations rows = {{0}};
        double squares = 0;
        double weights = 0;
        double all_squares = 0;
        double matched = 0;
        for (uint32_t i = 0; i < search->sample.count; i++) {
            const Mark *own = &search->sample.items[i];
            const Mark *seen = match_of(search, &pattern->scene, own, *placement, tolerance);
            if (!seen)
                continue;
            Vec2d arm = planar_times(own->at, placement->turn);
            Vec2d miss = planar_minus(seen->at, placed(*placement, own->at));
            Vec2d across = planar_times(pattern->across[i], planar_unit(placement->turn));
            double error =
                planar_dot(across, across) > 0 ? planar_dot(across, miss) : planar_length(miss);
            double room = GREATER(1 - error * error / (cutoff * cutoff), 0);
            double hold = pattern->is_outline ? DAMPING : 1;
            add_equation(rows, arm, miss, planar(1, 0), room * room * hold);
            add_equation(rows, arm, miss, planar(0, 1), room * room * hold);
            add_equation(rows, arm, miss, across, room * room);
            squares += room * room * error * error;
            weights += room * room;
            all_squares += error * error;
            matched++;
        }
        Placement next = solve_placement(&search->range, rows, *placement);
        if (weights < 1 || !(distance_of(next.place, placement->place) < DEVIATIONS * tolerance))
            break;
        *placement = next;
        misfit = all_squares / matched;
        cutoff = fmax(fmin(DEVIATIONS * sqrt(squares / weights), cutoff), cutoff / 2);
    }
    return misfit;
}
