/* A level of the plate as a list of the terms of its energy, on the host (see sheets.c). */
#pragma once

#include "engine/growing_list.h"
#include "engine/long_loop.h"
#include "poisson/plate/coarsen_steps.h"

#define NO_NODE UINT32_MAX

/* Orders of a difference along x and y. Springs span a square, as a twist does. */
typedef enum TermKind { BEND_X, BEND_Y, TWIST, PULL_X, PULL_Y, SPRINGS, FIXED_CELL } TermKind;

typedef struct Term {
    uint32_t nodes[CORNERS]; /* in reading order, and then NO_NODE; springs may lack any */
    Node at;                 /* the place of the first */
    uint32_t kind;
    union {
        double weight;
        size_t springs; /* their place in the level's list */
    };
} Term;

typedef struct Terms {
    Workspace *host;
    uint32_t node_count;
    size_t count;
    size_t spring_count;
    Scratch list;    /* of Term */
    Scratch springs; /* of Springs */
} Terms;

static inline int term_order(TermKind kind, int axis)
{
    static const int orders[][AXES] = {
        [BEND_X] = {2, 0}, [BEND_Y] = {0, 2},  [TWIST] = {1, 1},     [PULL_X] = {1, 0},
        [PULL_Y] = {0, 1}, [SPRINGS] = {1, 1}, [FIXED_CELL] = {0, 0}};
    return orders[kind][axis];
}

static inline int term_size(TermKind kind)
{
    return (term_order(kind, GRID_X) + 1) * (term_order(kind, GRID_Y) + 1);
}

/* The place of a term's i-th node. */
static inline Node term_place(TermKind kind, Node first, int i)
{
    int width = term_order(kind, GRID_X) + 1;
    return node_moved(first, i % width, i / width);
}

static inline uint32_t term_first_node(const Term *term)
{
    int i = 0;
    while (i + 1 < CORNERS && term->nodes[i] == NO_NODE)
        i++;
    return term->nodes[i];
}

static inline Term *terms_list(const Terms *terms)
{
    return terms->list.memory;
}

static inline Springs *term_springs(const Terms *terms, const Term *term)
{
    return (Springs *)terms->springs.memory + term->springs;
}

/* What a term adds to the matrix between its i-th and its j-th node. */
static inline double term_entry(const Terms *terms, const Term *term, int i, int j)
{
    static const double signs[][CORNERS] = {
        {1, -2, 1}, {1, -2, 1}, {1, -1, -1, 1}, {1, -1}, {1, -1}};
    return term->kind == SPRINGS ? term_springs(terms, term)->of[spring_between(i, j)]
                                 : term->weight * signs[term->kind][i] * signs[term->kind][j];
}

/* Those of the finest level, whose nodes are the cells. Its arrays are on the host. */
bool terms_of_cells(Terms *terms, const Material *finest, const uint8_t *cells);

/*
 * Makes the next level's terms. `parents` gets CORNERS of its nodes for each fine one, of which any
 * may be NO_NODE, and `shares` what the fine node takes from each. Those start as zeros.
 */
bool terms_coarsen(const Terms *fine, const PlateLevel *level, Terms *coarse, uint32_t *parents,
                   float *shares);

/* Union-find. Each set's root is its least member. */
static inline uint32_t set_of(uint32_t *links, uint32_t member)
{
    while (links[member] != member)
        member = links[member] = links[links[member]];
    return member;
}

static inline uint32_t sets_unite(uint32_t *links, uint32_t one, uint32_t other)
{
    one = set_of(links, one);
    other = set_of(links, other);
    return links[GREATER(one, other)] = LESSER(one, other);
}
