/* The steps of roster.c, which both devices run. */
#pragma once

#include "common/atomics.h"
#include "graph/arc_pass.h"
#include "graph/components/parameters.h"

typedef struct Roster {
    Graph graph;
    const uint32_t *component;
    uint32_t *places;     /* for each vertex and one more, how many before it have an arc */
    uint64_t *components; /* these two are for each row */
    uint32_t *members;
    Chunk rows;
} Roster;

PORTABLE void flag_ends_of_arc(const Roster *roster, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    atomic_raise_flag(&roster->places[tail + 1]);
    atomic_raise_flag(&roster->places[roster->graph.heads[arc] + 1]);
}

PORTABLE void enroll_member(const Roster *roster, size_t vertex)
{
    uint32_t place = roster->places[vertex];
    if (roster->places[vertex + 1] == place)
        return;
    roster->components[place] = roster->component[vertex];
    roster->members[place] = vertex;
}

PORTABLE void write_member(const Roster *roster, size_t row)
{
    const int64_t *ids = roster->graph.vertex_ids;
    chunk_value(&roster->rows, ROSTER_SEQ, row)->integer = (int64_t)row + 1;
    chunk_value(&roster->rows, ROSTER_COMPONENT, row)->integer = ids[roster->components[row]];
    chunk_value(&roster->rows, ROSTER_VERTEX, row)->integer = ids[roster->members[row]];
}

#define ROSTER_PASSES(PASS)                                                                        \
    PASS(ARC, flag_ends_of_arc, Roster, any_tail)                                                  \
    PASS(INDEX, enroll_member, Roster)                                                             \
    PASS(INDEX, write_member, Roster)
ROSTER_PASSES(DECLARE_PASS)
