/*
 * Coarsens a list of terms by the rules of coarsen_steps.h. But where the fine nodes that share a
 * coarse place are not all joined by terms within its reach, each group gets a node of its own.
 */
#include "poisson/plate/terms.h"

#include <string.h>

/* A term's nodes have their parents within so many places on each axis. */
#define REACH 3

static Term *add_term(Terms *terms, Term term)
{
    Term *list = ROOM_FOR_ONE(terms->host, &terms->list, Term, terms->count);
    if (!list)
        return NULL;
    if (term.kind == SPRINGS) {
        term.springs = terms->spring_count++;
        Springs *springs = ROOM_FOR_ONE(terms->host, &terms->springs, Springs, term.springs);
        if (!springs)
            return NULL;
        springs[term.springs] = (Springs){{0}};
    }
    list[terms->count] = term;
    return &list[terms->count++];
}

bool terms_of_cells(Terms *terms, const Material *finest, const uint8_t *cells)
{
    const PlateLevel *level = &finest->level;
    terms->node_count = (uint32_t)level_nodes(level);
    for (size_t cell = 0; cell < terms->node_count; cell++) {
        Node at = node_numbered(level, cell);
        Stiffness own = finest->stiffness[cell];
        bool is_fixed = (cells[cell] & ROLE_BITS) == ROLE_FIXED;
        const double weights[] = {
            own.bend_x, own.bend_y,
            own.twist,  own.pull_x,
            own.pull_y, [FIXED_CELL] = is_fixed ? RIGID * stiffness_bound(finest, at) : 0};
        for (TermKind kind = 0; kind <= FIXED_CELL; kind++) {
            if (weights[kind] == 0)
                continue;
            Term term = {.at = node_moved(at, -(kind == BEND_X), -(kind == BEND_Y)),
                         .kind = kind,
                         .weight = weights[kind]};
            for (int i = 0; i < CORNERS; i++)
                term.nodes[i] = i < term_size(kind)
                                    ? (uint32_t)node_number(level, term_place(kind, term.at, i))
                                    : NO_NODE;
            if (!add_term(terms, term))
                return false;
        }
        if (!goes_on(terms->host, cell))
            return false;
    }
    return true;
}

typedef struct Cutting {
    const Terms *fine;
    const PlateLevel *level;
    Terms *coarse;
    uint32_t *parents; /* at first, the links of a union-find over these same entries */
    float *shares;
    uint32_t *latest; /* for each coarse node, the last term that begins there, counted from 1 */
    Scratch earlier;  /* for each coarse term, the one before it in that chain */
    bool *is_joined;  /* for each fine node */
} Cutting;

static Node first_parent(const PlateLevel *level, Node node)
{
    return (Node){node.grid, node.x >> level->halves_x, node.y >> level->halves_y};
}

/*
 * Finds an entry of `parents` for each place around a term, or NO_NODE. If it `unites`, all the
 * term's entries for one place become one set.
 */
static void find_entries(const Cutting *cutting, const Term *term, bool unites,
                         uint32_t entries[REACH][REACH])
{
    const PlateLevel *level = cutting->level;
    Node origin = first_parent(level, term->at);
    memset(entries, 0xff, REACH * sizeof *entries);
    for (int i = 0; i < CORNERS; i++) {
        if (term->nodes[i] == NO_NODE)
            continue;
        Node place = term_place(term->kind, term->at, i);
        Node parent = first_parent(level, place);
        for (int south = 0; south <= level->halves_y; south++)
            for (int east = 0; east <= level->halves_x; east++) {
                uint32_t entry = CORNERS * term->nodes[i] + 2 * south + east;
                uint32_t *found = &entries[parent.y - origin.y + south][parent.x - origin.x + east];
                if (unites)
                    cutting->shares[entry] = (float)corner_share(
                        2 * south + east, second_share(place.x, level->halves_x),
                        second_share(place.y, level->halves_y));
                *found = unites && *found != NO_NODE ? sets_unite(cutting->parents, *found, entry)
                                                     : entry;
            }
    }
}

static bool number_parents(const Cutting *cutting)
{
    const Terms *fine = cutting->fine;
    uint32_t *parents = cutting->parents;
    size_t count = (size_t)CORNERS * fine->node_count;
    for (size_t entry = 0; entry < count && goes_on(fine->host, entry); entry++)
        parents[entry] = (uint32_t)entry;
    uint32_t entries[REACH][REACH];
    for (size_t i = 0; i < fine->count && goes_on(fine->host, i); i++)
        find_entries(cutting, &terms_list(fine)[i], true, entries);
    /* A link leads to an earlier entry, which has its number by then. */
    for (size_t entry = 0; entry < count && goes_on(fine->host, entry); entry++)
        parents[entry] = cutting->shares[entry] == 0 ? NO_NODE
                         : parents[entry] == entry   ? cutting->coarse->node_count++
                                                     : parents[parents[entry]];
    return monitor_running(workspace_monitor(fine->host));
}

/* The coarse term of that kind on those nodes, which is added if there is none. */
static Term *term_like(Cutting *cutting, const Term *wanted)
{
    Terms *coarse = cutting->coarse;
    uint32_t *latest = &cutting->latest[term_first_node(wanted)];
    uint32_t *earlier = cutting->earlier.memory;
    for (uint32_t number = *latest; number > 0; number = earlier[number - 1]) {
        Term *term = &terms_list(coarse)[number - 1];
        if (term->kind == wanted->kind && !memcmp(term->nodes, wanted->nodes, sizeof term->nodes))
            return term;
    }
    earlier = ROOM_FOR_ONE(coarse->host, &cutting->earlier, uint32_t, coarse->count);
    if (!earlier)
        return NULL;
    earlier[coarse->count] = *latest;
    *latest = (uint32_t)coarse->count + 1;
    return add_term(coarse, *wanted);
}

/* What a difference of this order, which begins at that child, adds to the coarse one's weight. */
static double order_share(int order, int child, bool halves)
{
    return order == 0   ? child_share(child, halves)
           : order == 1 ? face_share(child, halves)
                        : bend_share(child - halves, halves);
}

static bool pass_term_down(Cutting *cutting, const Term *term)
{
    const PlateLevel *level = cutting->level;
    uint32_t entries[REACH][REACH];
    find_entries(cutting, term, false, entries);
    for (int corner = 0; corner < (term->kind == FIXED_CELL ? 1 : CORNERS); corner++) {
        Term made = {.at = node_moved(first_parent(level, term->at), corner % 2, corner / 2),
                     .kind = LESSER(term->kind, SPRINGS)};
        Node centre = child_node(level, made.at, 0, 0);
        int east = term->at.x - centre.x;
        int south = term->at.y - centre.y;
        double share = order_share(term_order(term->kind, GRID_X), east, level->halves_x) *
                       order_share(term_order(term->kind, GRID_Y), south, level->halves_y);
        if (share == 0)
            continue;
        for (int i = 0; i < CORNERS; i++) {
            Node place = term_place(made.kind, (Node){0, corner % 2, corner / 2}, i);
            uint32_t entry = i < term_size(made.kind) ? entries[place.y][place.x] : NO_NODE;
            made.nodes[i] = entry == NO_NODE ? NO_NODE : cutting->parents[entry];
        }
        if (term_first_node(&made) == NO_NODE)
            continue;
        Term *sum = term_like(cutting, &made);
        if (!sum)
            return false;
        if (term->kind == FIXED_CELL)
            add_spring(term_springs(cutting->coarse, sum), term->weight,
                       child_place(east, level->halves_x), child_place(south, level->halves_y));
        else if (term->kind == SPRINGS)
            add_child_springs(term_springs(cutting->coarse, sum), term_springs(cutting->fine, term),
                              level, east, south);
        else
            sum->weight += level_gain(level) * share * term->weight;
    }
    return true;
}

/*
 * Gives each fine node's parents a term of no weight. Those of a line of cells have no other
 * between them, and would part into twice as many sheets on every level.
 */
static bool join_parents(Cutting *cutting, const Term *term)
{
    const PlateLevel *level = cutting->level;
    TermKind kind = !level->halves_x ? PULL_Y : level->halves_y ? TWIST : PULL_X;
    for (int i = 0; i < CORNERS; i++) {
        uint32_t node = term->nodes[i];
        if (node == NO_NODE || cutting->is_joined[node])
            continue;
        cutting->is_joined[node] = true;
        Term join = {{NO_NODE, NO_NODE, NO_NODE, NO_NODE},
                     first_parent(level, term_place(term->kind, term->at, i)),
                     .kind = kind};
        const uint32_t *parents = cutting->parents + (size_t)CORNERS * node;
        for (int corner = 0, count = 0; corner < CORNERS; corner++)
            if (parents[corner] != NO_NODE)
                join.nodes[count++] = parents[corner];
        if (!term_like(cutting, &join))
            return false;
    }
    return true;
}

static bool soften_all(const Terms *terms, const PlateLevel *level)
{
    double *bounds = ALLOCATE_ZEROED(terms->host, double, terms->node_count);
    if (!bounds)
        return false;
    const Term *list = terms_list(terms);
    for (size_t at = 0; at < terms->count && goes_on(terms->host, at); at++)
        for (int i = 0; i < term_size(list[at].kind) && list[at].kind != SPRINGS; i++)
            for (int j = 0; j < term_size(list[at].kind); j++)
                bounds[list[at].nodes[i]] += fabs(term_entry(terms, &list[at], i, j));
    for (size_t at = 0; at < terms->count && goes_on(terms->host, at); at++) {
        if (list[at].kind != SPRINGS)
            continue;
        double limits[CORNERS];
        for (int i = 0; i < CORNERS; i++)
            limits[i] = list[at].nodes[i] == NO_NODE ? 0 : bounds[list[at].nodes[i]];
        soften_springs(term_springs(terms, &list[at]), level, limits);
    }
    RELEASE(terms->host, bounds);
    return monitor_running(workspace_monitor(terms->host));
}

bool terms_coarsen(const Terms *fine, const PlateLevel *level, Terms *coarse, uint32_t *parents,
                   float *shares)
{
    *coarse = (Terms){.host = fine->host};
    Cutting cutting = {fine, level, .coarse = coarse};
    cutting.parents = parents;
    cutting.shares = shares;
    cutting.is_joined = ALLOCATE_ZEROED(fine->host, bool, fine->node_count);
    if (!cutting.is_joined || !number_parents(&cutting) ||
        !(cutting.latest = ALLOCATE_ZEROED(fine->host, uint32_t, coarse->node_count)))
        return false;
    for (size_t i = 0; i < fine->count; i++)
        if (!goes_on(fine->host, i) || !pass_term_down(&cutting, &terms_list(fine)[i]) ||
            !join_parents(&cutting, &terms_list(fine)[i]))
            return false;
    RELEASE(fine->host, cutting.latest, cutting.earlier.memory, cutting.is_joined);
    return soften_all(coarse, level);
}
