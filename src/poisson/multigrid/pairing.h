/* Makes a network of about a quarter the size, by pairing the nodes and then the pairs. */
#pragma once

#include "poisson/multigrid/network.h"

/* A pair's tie is at least `least_strength` times half the harmonic mean of its masses. */
bool coarsen_network(Workspace *device, const Network *fine, double least_strength,
                     Grouping *grouping, Network *coarse);

void network_release(Workspace *device, const Network *network);
void grouping_release(Workspace *device, const Grouping *grouping);
