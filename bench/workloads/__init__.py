"""Every workload, by group."""

from collections.abc import Iterable

from ..workload import Workload
from . import (
    alternatives,
    betweenness,
    communities,
    crops,
    crossover,
    explanations,
    graphs,
    grids,
    growth,
    jacobi,
    legal_routes,
    live,
    newcomer,
    places,
    ranks_and_forests,
    routing,
    shapes,
    sharing,
    surfaces,
    topics,
    tree_selection,
    trees,
    voids,
)

GROUPS: dict[str, list[Workload]] = {
    "graphs": graphs.workloads() + alternatives.workloads(),
    "live": live.workloads(),
    "routing": routing.workloads(),
    "places": places.workloads() + legal_routes.workloads(),
    "analysis": ranks_and_forests.workloads() + communities.workloads() + betweenness.workloads(),
    "trees": trees.workloads() + explanations.workloads(),
    "topics": topics.workloads(),
    "shapes": shapes.workloads(),
    "grids": grids.workloads() + voids.workloads() + surfaces.workloads() + jacobi.workloads(),
    "sharing": sharing.workloads(),
    "crossover": crossover.workloads(),
    "newcomer": newcomer.workloads(),
}
ALL = [workload for group in GROUPS.values() for workload in group]
# These take minutes each, mostly in a peer or in checks of quality, so they are asked for by name.
SLOW_GROUPS = {
    "routingkit": routing.slow_workloads(),
    "selection": tree_selection.workloads(),
    "crops": crops.workloads(),
    "growth": growth.workloads(),
}
GROUPS |= SLOW_GROUPS | {
    "headline": [workload for workload in ALL if workload.headline],
    "default": [workload for workload in ALL if workload.by_default],
    "all": ALL,
}


def choose(names: Iterable[str]) -> list[Workload]:
    """Each once, in the order in which they or their groups are named."""
    known = {workload.name: [workload] for group in GROUPS.values() for workload in group} | GROUPS
    return list({each.name: each for name in names for each in known[name]}.values())
