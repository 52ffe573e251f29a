"""The benchmark's command line."""

import argparse
import os
import sys
import textwrap
import time
from pathlib import Path

from harness import ROOT, Cluster, KeptCluster

from . import chart, machine, report
from .records import Results
from .runner import Options, Runner
from .workload import Repetition, UnavailableError, Workload
from .workloads import GROUPS, SLOW_GROUPS, choose


def make_parser() -> argparse.ArgumentParser:
    lines = (f"{name}: {' '.join(w.name for w in group)}" for name, group in GROUPS.items())
    listed = (
        textwrap.fill(line, 100, subsequent_indent="    ", break_on_hyphens=False)
        for line in lines
        if line[:4] != "all:"
    )
    parser = argparse.ArgumentParser(
        prog='make bench ARGS="..."',
        epilog="\n".join(
            [
                "Groups and their workloads:",
                *listed,
                f"all: every group but {', '.join(SLOW_GROUPS)}",
            ]
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="a workload or a group")
    add("--device", choices=("gpu", "cpu"), help="time only this device")
    add("--no-peers", action="store_true", help="time irregpu alone")
    add("--runs", type=int, default=5, help="timed runs of each statement (default: 5)")
    add("--seconds", type=float, default=2, help="start no more runs after this long (default: 2)")
    add("--cores", type=int, help="use only this many cores")
    add("--stock", action="store_true", help="stock shared_buffers and workers")
    add("--keep", type=Path, metavar="DIR", help="keep the cluster here, and reuse its tables")
    add(
        "--results",
        type=Path,
        default=ROOT / "build/benchmarks.json",
        metavar="FILE",
        help="updated after each workload (default: build/benchmarks.json)",
    )
    add("--show", action="store_true", help="print the results; alone, it runs nothing")
    add("--chart", type=Path, metavar="SVG", help="draw the results; alone, it runs nothing")
    return parser


def run(arguments: argparse.Namespace, workloads: list[Workload]) -> list[str]:
    began = time.monotonic()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.cores])
    options = Options(
        arguments.results,
        Repetition(arguments.runs, 1000 * arguments.seconds),
        arguments.device,
        not arguments.no_peers,
        arguments.stock,
        " --stock" * arguments.stock + f" --cores {arguments.cores}" * bool(arguments.cores),
    )
    base = machine.BASE_SETTINGS
    cluster = KeptCluster(arguments.keep, base) if arguments.keep else Cluster(base)
    cluster.overrides = {} if arguments.stock else machine.tuned_settings()
    with cluster:
        print(", ".join(f"{k} = {v}" for k, v in cluster.overrides.items()) or "Stock settings")
        failed = Runner(cluster, options).run_all(workloads)
    print(f"\nThe run took {time.monotonic() - began:.0f} s. Its results are in {options.results}")
    if failed:
        print(f"FAILED: {' '.join(failed)}")
    return failed


def present(arguments: argparse.Namespace) -> None:
    if not arguments.results.exists():
        raise UnavailableError(f"{arguments.results} is missing; run some workloads first")
    results = Results.read(arguments.results)
    if arguments.show:
        print(report.describe_machine(results))
        for outcome in results.outcomes.values():
            print(report.heading(outcome), report.describe_outcome(outcome), sep="\n")
    if arguments.chart:
        titles = {workload.name: workload.headline for workload in GROUPS["headline"]}
        arguments.chart.write_text(chart.draw(results, titles))


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    if arguments.runs < 1 or (arguments.cores is not None and arguments.cores < 1):
        parser.error("--runs and --cores must be at least 1")
    try:
        workloads = choose(arguments.names or ["default"])
    except KeyError as error:
        parser.error(f"there is no workload or group {error}; --help lists them")
    presents = arguments.show or arguments.chart
    try:
        failed = run(arguments, workloads) if arguments.names or not presents else []
        if presents:
            present(arguments)
    except UnavailableError as reason:
        sys.exit(f"bench: {reason}")
    except KeyboardInterrupt:
        sys.exit(f"bench: interrupted; the workloads that ended are in {arguments.results}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
