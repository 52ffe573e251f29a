/*
 * A lattice's coarse node reaches across any wall that is thinner than its spacing, and glues the
 * two sides together. It then misses every error that differs between them, and along a long fault,
 * a fjord or a maze the iterations run into thousands.
 *
 * These levels have a sheet of nodes for each side. Their plates are made by the same rules, from
 * lists of terms (terms.c), and are kept as sparse matrices. A piece of plate that has shrunk to a
 * few nodes is solved by its inverse, and goes no further. All this is built on the host, in about
 * the time of fifty iterations there, so it is done only for a solve that has proved slow.
 */
#include "poisson/plate/sheets.h"

#include <float.h>

#include "poisson/plate/terms.h"

/* Halving leaves any piece with about 3 by 3 nodes in the end. */
#define PIECE_NODES 16

typedef struct Entry {
    uint32_t row;
    uint32_t column;
    double weight;
} Entry;

/* A matrix that is being listed. */
typedef struct Entries {
    Workspace *host;
    size_t count;
    Scratch list;
} Entries;

static bool add_entry(Entries *entries, uint32_t row, uint32_t column, double weight)
{
    Entry *list = ROOM_FOR_ONE(entries->host, &entries->list, Entry, entries->count);
    if (list)
        list[entries->count++] = (Entry){row, column, weight};
    return list != NULL;
}

/* Adds up the entries that share a place, within rows that are in order. */
static bool merge_rows(const Terms *terms, SparseRows *matrix, uint32_t rows, uint32_t columns)
{
    uint32_t *ends = ALLOCATE_ZEROED(terms->host, uint32_t, columns); /* of each one's last entry */
    uint32_t kept = 0;
    for (uint32_t row = 0, at = 0; ends && row < rows && goes_on(terms->host, row); row++) {
        matrix->starts[row] = kept;
        for (; at < matrix->starts[row + 1]; at++) {
            uint32_t column = matrix->columns[at];
            double weight = matrix->weights[at];
            if (ends[column] <= matrix->starts[row]) {
                matrix->columns[kept] = column;
                matrix->weights[kept] = 0;
                ends[column] = ++kept;
            }
            matrix->weights[ends[column] - 1] += weight;
        }
    }
    matrix->starts[rows] = kept;
    RELEASE(terms->host, ends);
    return monitor_running(workspace_monitor(terms->host));
}

/* Sorts the entries by row, onto the device, and releases them. */
static bool upload_rows(Workspace *device, const Terms *terms, Entries *entries, uint32_t rows,
                        uint32_t columns, SparseRows *uploaded)
{
    Workspace *host = terms->host;
    const Entry *list = entries->list.memory;
    SparseRows matrix = {ALLOCATE_ZEROED(host, uint32_t, rows + 2),
                         ALLOCATE(host, uint32_t, entries->count),
                         ALLOCATE(host, double, entries->count)};
    if (!matrix.starts || !matrix.columns || !matrix.weights)
        return false;
    for (size_t i = 0; i < entries->count && goes_on(terms->host, i); i++)
        matrix.starts[list[i].row + 2]++;
    for (uint32_t row = 0; row < rows; row++)
        matrix.starts[row + 2] += matrix.starts[row + 1];
    for (size_t i = 0; i < entries->count && goes_on(terms->host, i); i++) {
        uint32_t at = matrix.starts[list[i].row + 1]++;
        matrix.columns[at] = list[i].column;
        matrix.weights[at] = list[i].weight;
    }
    RELEASE(host, list);
    if (!merge_rows(terms, &matrix, rows, columns))
        return false;
    *uploaded = (SparseRows){UPLOAD(device, uint32_t, matrix.starts, rows + 1),
                             UPLOAD(device, uint32_t, matrix.columns, matrix.starts[rows]),
                             UPLOAD(device, double, matrix.weights, matrix.starts[rows])};
    RELEASE(host, matrix.starts, matrix.columns, matrix.weights);
    return monitor_running(workspace_monitor(host));
}

static bool tie_nodes(Workspace *device, const Terms *terms, PlateLevel *level)
{
    Workspace *host = terms->host;
    uint32_t nodes = terms->node_count;
    Entries ties = {.host = host};
    float *floats = ALLOCATE_ZEROED(host, float, 2 * (size_t)nodes);
    if (!floats)
        return false;
    float *bounds = floats + nodes;
    for (size_t at = 0; at < terms->count && goes_on(terms->host, at); at++) {
        const Term *term = &terms_list(terms)[at];
        for (int pair = 0; pair < CORNERS * CORNERS; pair++) {
            uint32_t row = term->nodes[pair / CORNERS];
            uint32_t column = term->nodes[pair % CORNERS];
            if (row == NO_NODE || column == NO_NODE)
                continue;
            double entry = term_entry(terms, term, pair / CORNERS, pair % CORNERS);
            floats[row] += term->kind == SPRINGS ? (float)entry : 0;
            bounds[row] += (float)fabs(entry);
            if (row != column && !add_entry(&ties, row, column, entry))
                return false;
        }
    }
    for (uint32_t node = 0; node < nodes; node++)
        bounds[node] = bounds[node] > FLT_MIN ? 1 / bounds[node] : 0;
    level->anchor = UPLOAD(device, float, floats, 2 * (size_t)nodes);
    level->load = ALLOCATE_ZEROED(device, double, 3 * (size_t)nodes);
    if (!level->anchor || !level->load)
        return false;
    level->compliance = level->anchor + nodes;
    level->heights = level->load + nodes;
    level->spare = level->heights + nodes;
    RELEASE(host, floats);
    return upload_rows(device, terms, &ties, nodes, nodes, &level->sheets.ties);
}

/* Gauss and Jordan's elimination, in place, of a matrix that is positive definite. */
static void invert(double *matrix, uint32_t size)
{
    for (uint32_t k = 0; k < size; k++) {
        double *pivot_row = matrix + (size_t)k * PIECE_NODES;
        double inverse = pivot_row[k] > 0 ? 1 / pivot_row[k] : 0;
        pivot_row[k] = 1;
        for (uint32_t j = 0; j < size; j++)
            pivot_row[j] *= inverse;
        for (uint32_t i = 0; i < size; i++) {
            double *row = matrix + (size_t)i * PIECE_NODES;
            double multiple = i == k ? 0 : row[k];
            row[k] -= multiple;
            for (uint32_t j = 0; j < size; j++)
                row[j] -= multiple * pivot_row[j];
        }
    }
}

typedef struct Piece {
    uint32_t size;
    uint32_t nodes[PIECE_NODES];
    double matrix[PIECE_NODES * PIECE_NODES];
} Piece;

static uint32_t place_in(Piece *piece, uint32_t node)
{
    uint32_t place = 0;
    while (place < piece->size && piece->nodes[place] != node)
        place++;
    piece->nodes[place] = node;
    piece->size += place == piece->size;
    return place;
}

/* `earlier` chains the piece's terms, which are counted from 1. */
static bool invert_piece(const Terms *terms, uint32_t latest, const uint32_t *earlier,
                         Entries *inverse)
{
    Piece piece = {0};
    for (uint32_t number = latest; number > 0; number = earlier[number - 1]) {
        const Term *term = &terms_list(terms)[number - 1];
        for (int pair = 0; pair < CORNERS * CORNERS; pair++) {
            int i = pair / CORNERS;
            int j = pair % CORNERS;
            if (term->nodes[i] == NO_NODE || term->nodes[j] == NO_NODE)
                continue;
            size_t row = place_in(&piece, term->nodes[i]);
            double entry = term_entry(terms, term, i, j);
            piece.matrix[row * PIECE_NODES + place_in(&piece, term->nodes[j])] += entry;
            piece.matrix[row * PIECE_NODES + row] += COARSEST_SHIFT * fabs(entry);
        }
    }
    invert(piece.matrix, piece.size);
    for (uint32_t i = 0; i < piece.size; i++)
        for (uint32_t j = 0; j < piece.size; j++)
            if (!add_entry(inverse, piece.nodes[i], piece.nodes[j],
                           piece.matrix[i * PIECE_NODES + j]))
                return false;
    return true;
}

/* Lists the inverses of the small pieces, and takes their terms away. */
static bool retire_pieces(Terms *terms, Entries *inverse)
{
    size_t nodes = terms->node_count;
    uint32_t *links = ALLOCATE_ZEROED(terms->host, uint32_t, 3 * nodes + terms->count);
    if (!links)
        return false;
    uint32_t *sizes = links + nodes;
    uint32_t *latest = sizes + nodes;
    uint32_t *earlier = latest + nodes;
    Term *list = terms_list(terms);
    for (uint32_t node = 0; node < nodes; node++)
        links[node] = node;
    for (size_t at = 0; at < terms->count && goes_on(terms->host, at); at++)
        for (int i = 0; i < CORNERS; i++)
            if (list[at].nodes[i] != NO_NODE)
                sets_unite(links, term_first_node(&list[at]), list[at].nodes[i]);
    for (uint32_t node = 0; node < nodes; node++)
        sizes[links[node] = links[links[node]]]++;
    for (size_t at = 0; at < terms->count && goes_on(terms->host, at); at++) {
        uint32_t *last = &latest[links[term_first_node(&list[at])]];
        earlier[at] = *last;
        *last = (uint32_t)at + 1;
    }
    for (uint32_t node = 0; node < nodes; node++)
        if (!goes_on(terms->host, node) || (sizes[node] <= PIECE_NODES && latest[node] &&
                                            !invert_piece(terms, latest[node], earlier, inverse)))
            return false;
    size_t kept = 0;
    for (size_t at = 0; at < terms->count && goes_on(terms->host, at); at++)
        if (sizes[links[term_first_node(&list[at])]] > PIECE_NODES)
            list[kept++] = list[at];
    terms->count = kept;
    RELEASE(terms->host, links);
    return monitor_running(workspace_monitor(terms->host));
}

/* Makes the level after the one that has `terms`, and replaces those with its own. */
static bool make_sheets(Workspace *device, Terms *terms, bool is_finest, PlateLevel *level)
{
    Workspace *host = terms->host;
    uint32_t nodes = terms->node_count;
    Entries inverse = {.host = host};
    Entries up = inverse;
    Entries down = inverse;
    uint32_t *parents = ALLOCATE(host, uint32_t, (size_t)CORNERS * nodes);
    float *shares = ALLOCATE_ZEROED(host, float, (size_t)CORNERS *nodes);
    Terms coarse;
    if (!parents || !shares || (!is_finest && !retire_pieces(terms, &inverse)) ||
        !terms_coarsen(terms, level, &coarse, parents, shares))
        return false;
    RELEASE(host, terms->list.memory, terms->springs.memory);
    *terms = coarse;
    for (uint32_t entry = 0; entry < CORNERS * nodes; entry++)
        if (!goes_on(terms->host, entry) ||
            (parents[entry] != NO_NODE &&
             !(add_entry(&up, entry / CORNERS, parents[entry], shares[entry]) &&
               add_entry(&down, parents[entry], entry / CORNERS, shares[entry]))))
            return false;
    RELEASE(host, parents, shares);
    level->width = coarse.node_count;
    Sheets *sheets = &level->sheets;
    return upload_rows(device, terms, &inverse, nodes, nodes, &sheets->inverse) &&
           upload_rows(device, terms, &up, nodes, coarse.node_count, &sheets->parents) &&
           upload_rows(device, terms, &down, coarse.node_count, nodes, &sheets->children) &&
           tie_nodes(device, terms, level);
}

int sheets_open(Workspace *device, Workspace *host, const Material *finest, const uint8_t *cells,
                PlateLevel *levels, int count, int most)
{
    Terms terms = {.host = host};
    if (!terms_of_cells(&terms, finest, cells))
        return 0;
    int depth = 1;
    for (; terms.node_count > 0; depth++) {
        bool halves_x = depth < count ? levels[depth].halves_x : levels[0].width > 1;
        bool halves_y = depth < count ? levels[depth].halves_y : levels[0].height > 1;
        levels[depth] =
            (PlateLevel){.grids = 1, .height = 1, .halves_x = halves_x, .halves_y = halves_y};
        if (depth == most - 1)
            terms.count = 0;
        if (!make_sheets(device, &terms, depth == 1, &levels[depth]))
            return 0;
    }
    RELEASE(host, terms.list.memory, terms.springs.memory);
    return depth;
}

void sheets_close(Workspace *device, const PlateLevel *level)
{
    const Sheets *sheets = &level->sheets;
    const SparseRows all[] = {sheets->ties, sheets->children, sheets->parents, sheets->inverse};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        RELEASE(device, all[i].starts, all[i].columns, all[i].weights);
    RELEASE(device, level->anchor, level->load);
}
