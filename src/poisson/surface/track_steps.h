/* Measures how a surface's pins are spread (see track.c). */
#pragma once

#include "poisson/surface/steps.h"

/* Each pass fills in what the next needs. */
typedef struct Track {
    Pinning pinning;
    Position mean;
    double mean_height;
    Position along; /* the direction in which the pins spread most */
} Track;

enum { SUM_PINS, SUM_EAST, SUM_NORTH, SUM_HEIGHT, TRACK_SUMS };
enum { EAST_EAST, EAST_NORTH, NORTH_NORTH, EAST_HEIGHT, NORTH_HEIGHT, TRACK_MOMENTS };
enum { PINS_AHEAD, PINS_BEHIND, PINS_LEFT, PINS_RIGHT, CELLS_LEFT, CELLS_RIGHT, TRACK_REACHES };

PORTABLE Position from_mean(const Track *track, Position position)
{
    Position offset = {position.east - track->mean.east, position.north - track->mean.north};
    return offset;
}

PORTABLE SumTerms sum_track_pin(const Track *track, size_t cell)
{
    SumTerms none = {{0}};
    if (!has_pin(&track->pinning, cell))
        return none;
    Position at = pin_position(&track->pinning, cell);
    SumTerms terms = {{1, at.east, at.north, track->pinning.pins[cell].height}};
    return terms;
}
DECLARE_TERMS(sum_track_pin, Track, TRACK_SUMS, TRACK_SUMS)

PORTABLE SumTerms spread_track_pin(const Track *track, size_t cell)
{
    SumTerms none = {{0}};
    if (!has_pin(&track->pinning, cell))
        return none;
    Position at = from_mean(track, pin_position(&track->pinning, cell));
    double height = track->pinning.pins[cell].height - track->mean_height;
    SumTerms terms = {{at.east * at.east, at.east * at.north, at.north * at.north, at.east * height,
                       at.north * height}};
    return terms;
}
DECLARE_TERMS(spread_track_pin, Track, TRACK_MOMENTS, TRACK_MOMENTS)

PORTABLE SumTerms reach_track_cell(const Track *track, size_t cell)
{
    const Pinning *pinning = &track->pinning;
    Position pin =
        from_mean(track, has_pin(pinning, cell) ? pin_position(pinning, cell) : track->mean);
    double ahead = dot(pin, track->along);
    double left = dot(pin, turned(track->along));
    double centre = dot(from_mean(track, centre_position(pinning, cell)), turned(track->along));
    SumTerms terms = {{GREATER(ahead, 0), GREATER(-ahead, 0), GREATER(left, 0), GREATER(-left, 0),
                       GREATER(centre, 0), GREATER(-centre, 0)}};
    return terms;
}
DECLARE_TERMS(reach_track_cell, Track, 0, TRACK_REACHES)

#define TRACK_PASSES(PASS)                                                                         \
    PASS(SUM, sum_track_pin, Track)                                                                \
    PASS(SUM, spread_track_pin, Track)                                                             \
    PASS(SUM, reach_track_cell, Track)
TRACK_PASSES(DECLARE_PASS)
