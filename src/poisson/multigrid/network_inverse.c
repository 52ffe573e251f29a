/*
 * Elimination in terms of ties and leaks, as Grassmann, Taksar and Heyman do it for Markov chains.
 * Nothing is ever subtracted, so a leak that is tiny beside the ties keeps all its digits.
 */
#include "poisson/multigrid/network_inverse.h"

typedef struct Dense {
    size_t nodes;
    double *ties; /* above the diagonal; in the end, each as a share of its row's pivot */
    double *leaks;
    double *inverse;
} Dense;

static bool fetch(Workspace *device, Workspace *host, const Network *network, const Dense *dense)
{
    size_t nodes = dense->nodes;
    uint32_t *starts = DOWNLOAD(device, host, uint32_t, network->starts, nodes + 1);
    float *leaks = DOWNLOAD(device, host, float, network->leaks, nodes);
    StoredTie *ties =
        starts ? DOWNLOAD(device, host, StoredTie, network->ties, starts[nodes]) : NULL;
    if (!leaks || !ties)
        return false;
    for (size_t node = 0; node < nodes; node++) {
        dense->leaks[node] = leaks[node];
        for (uint32_t i = starts[node]; i < starts[node + 1]; i++)
            dense->ties[node * nodes + ties[i].node] += ties[i].weight;
    }
    RELEASE(host, starts, leaks, ties);
    return true;
}

/* Leaves the reciprocals of the pivots on the inverse's diagonal. */
static void eliminate(const Dense *dense)
{
    size_t nodes = dense->nodes;
    for (size_t node = 0; node < nodes; node++) {
        double *row = dense->ties + node * nodes;
        double pivot = dense->leaks[node];
        for (size_t later = node + 1; later < nodes; later++)
            pivot += row[later];
        dense->inverse[node * nodes + node] = 1 / pivot;
        for (size_t later = node + 1; later < nodes; later++) {
            double share = row[later] /= pivot;
            dense->leaks[later] += share * dense->leaks[node];
            for (size_t other = later + 1; share > 0 && other < nodes; other++)
                dense->ties[later * nodes + other] += share * row[other];
        }
    }
}

static void substitute(const Dense *dense)
{
    size_t nodes = dense->nodes;
    for (size_t node = nodes; node-- > 0;) {
        const double *shares = dense->ties + node * nodes;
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

double *network_inverse(Workspace *device, Workspace *host, const Network *network)
{
    size_t nodes = network->nodes;
    double *memory = ALLOCATE_ZEROED(host, double, (2 * nodes + 1) * nodes);
    if (!memory)
        return NULL;
    Dense dense = {nodes, memory, memory + nodes * nodes, memory + (nodes + 1) * nodes};
    if (!fetch(device, host, network, &dense))
        return NULL;
    eliminate(&dense);
    substitute(&dense);
    double *inverse = UPLOAD(device, double, dense.inverse, nodes *nodes);
    RELEASE(host, memory);
    return inverse;
}
