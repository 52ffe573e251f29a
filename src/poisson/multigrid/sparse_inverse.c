/*
 * Gaussian elimination on couplings and row sums, as Grassmann, Taksar and Heyman do it for Markov
 * chains. Nothing is ever subtracted, so a row sum that is tiny beside the couplings keeps all its
 * digits. With the usual pivots, a good conductor that barely touches a fixed cell would look
 * singular.
 */
#include "poisson/multigrid/sparse_matrix.h"

typedef struct Dense {
    size_t nodes;
    double *couplings; /* above the diagonal; in the end, each as a share of its row's pivot */
    double *row_sums;
    double *inverse;
} Dense;

static bool fetch(Workspace *device, Workspace *host, const SparseMatrix *matrix,
                  const Dense *dense)
{
    size_t nodes = dense->nodes;
    uint32_t *starts = DOWNLOAD(device, host, uint32_t, matrix->starts, nodes + 1);
    float *row_sums = DOWNLOAD(device, host, float, matrix->row_sums, nodes);
    StoredCoupling *couplings =
        starts ? DOWNLOAD(device, host, StoredCoupling, matrix->couplings, starts[nodes]) : NULL;
    if (!row_sums || !couplings)
        return false;
    for (size_t node = 0; node < nodes; node++) {
        dense->row_sums[node] = row_sums[node];
        for (uint32_t i = starts[node]; i < starts[node + 1]; i++)
            dense->couplings[node * nodes + couplings[i].node] += couplings[i].weight;
    }
    RELEASE(host, starts, row_sums, couplings);
    return true;
}

/* Leaves the reciprocals of the pivots on the inverse's diagonal. */
static void eliminate(const Dense *dense)
{
    size_t nodes = dense->nodes;
    for (size_t node = 0; node < nodes; node++) {
        double *row = dense->couplings + node * nodes;
        double pivot = dense->row_sums[node];
        for (size_t later = node + 1; later < nodes; later++)
            pivot += row[later];
        dense->inverse[node * nodes + node] = 1 / pivot;
        for (size_t later = node + 1; later < nodes; later++) {
            double share = row[later] /= pivot;
            dense->row_sums[later] += share * dense->row_sums[node];
            for (size_t other = later + 1; share > 0 && other < nodes; other++)
                dense->couplings[later * nodes + other] += share * row[other];
        }
    }
}

static void substitute(const Dense *dense)
{
    size_t nodes = dense->nodes;
    for (size_t node = nodes; node-- > 0;) {
        const double *shares = dense->couplings + node * nodes;
        double *row = dense->inverse + node * nodes;
        for (size_t later = node + 1; later < nodes; later++)
            for (size_t other = node + 1; shares[later] > 0 && other < nodes; other++)
                row[other] += shares[later] * dense->inverse[later * nodes + other];
        for (size_t later = node + 1; later < nodes; later++) {
            dense->inverse[later * nodes + node] = row[later];
            row[node] += shares[later] * row[later];
        }
    }
}

double *sparse_inverse(Workspace *device, Workspace *host, const SparseMatrix *matrix)
{
    size_t nodes = matrix->nodes;
    double *memory = ALLOCATE_ZEROED(host, double, (2 * nodes + 1) * nodes);
    if (!memory)
        return NULL;
    Dense dense = {nodes, memory, memory + nodes * nodes, memory + (nodes + 1) * nodes};
    if (!fetch(device, host, matrix, &dense))
        return NULL;
    eliminate(&dense);
    substitute(&dense);
    double *inverse = UPLOAD(device, double, dense.inverse, nodes *nodes);
    RELEASE(host, memory);
    return inverse;
}
