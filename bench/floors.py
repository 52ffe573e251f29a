"""The least time that each phase of a statement could take, from the bytes that it must move.

read      the table's bytes / the host's rate, on one thread unless workers help to read
transfer  the bytes sent / the rate to the GPU
build     its bytes / the rate of the memory that it works in
compute   its bytes / the rate of the device's memory
return    the result's bytes / the rate from the GPU, or the host's on one thread

The engine does not time the transfer, which overlaps another phase: `read`, or a later one if the
host unpacks the input first. That phase's floor is the larger of the two.

A result's bytes are little beside the executor's work for each row, so where a statement aggregates
rows, `return` is held to the time of that aggregate over PostgreSQL's cheapest source of as many.
That is a yardstick and no bound: the custom scan can beat it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .bandwidth import FROM_GPU, GPU_MEMORY, HOST_MEMORY, HOST_ONE_THREAD, TO_GPU
from .records import Floors

ROW_RATE = "PostgreSQL's own rows, M a second"


@dataclass(frozen=True)
class Traffic:
    """In bytes. A byte counts once if it is read, and once more if it is written."""

    formula: str
    table: float = 0
    sent: float = 0
    built: float = 0
    computed: float = 0
    returned: float = 0
    rows: int = 0  # that the statement aggregates
    transfer_within: str = "read"
    builds_on_host: bool = False


def floors_for(
    traffic: Traffic, job: Mapping[str, Any], rates: Mapping[str, float]
) -> Floors | None:
    """None if a rate could not be measured."""
    on_gpu = job["device"] == "gpu"
    memory = GPU_MEMORY if on_gpu else HOST_MEMORY
    if not {HOST_MEMORY, ROW_RATE, memory} <= rates.keys():
        return None

    def ms(size: float, rate: str) -> float:
        return size / rates[rate] / 1e6

    phases = {"read": ms(traffic.table, HOST_MEMORY if job["workers"] else HOST_ONE_THREAD)}
    if on_gpu and traffic.sent:
        phases["transfer"] = ms(traffic.sent, TO_GPU)
    phases["build"] = ms(traffic.built, HOST_MEMORY if traffic.builds_on_host else memory)
    phases["compute"] = ms(traffic.computed, memory)
    phases["return"] = ms(traffic.returned, FROM_GPU if on_gpu else HOST_ONE_THREAD)
    within = traffic.transfer_within
    phases[within] = max(phases[within], phases.get("transfer", 0))
    if traffic.rows:
        phases["result's bytes"] = phases["return"]
        phases["PostgreSQL's rows"] = traffic.rows / rates[ROW_RATE] / 1e3
        phases["return"] = max(phases["return"], phases["PostgreSQL's rows"])
    return Floors(phases, within, traffic.formula)
