"""The fixtures that give a test its server, and how pytest orders, times and counts the tests."""

import gc
import os
import signal
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("crowd", "grid_support", "support", "watching", "xgboost_support")

from harness import Cluster  # noqa: E402

# These go first, so that no worker is left with a long one when the others are done.
SLOWEST = (
    "test_c_programs",
    "test_packages",
    "test_topic_quality",
    "test_allocations",
    "test_tree_quality",
    "test_random_graphs",
    "test_topics_text",
    "test_path_queries",
    "test_grid_convergence",
    "test_load",
    "test_installcheck",
)

# Each makes some test longer.
LONG_RUNS = (
    "GRID_ROUNDS",
    "IRREGPU_DDL_ROUNDS",
    "IRREGPU_FAULTS",
    "IRREGPU_FULL_PACKAGES",
    "IRREGPU_LOAD_SECONDS",
    "IRREGPU_LONG",
)
TIMEOUT_SECONDS = 1200
LONG_TIMEOUT_SECONDS = 7200
REPEAT_TIMEOUT_SECONDS = 10


@pytest.fixture(scope="class")
def cluster(request):
    """The tests of a class share one. The class may give its `settings` and its `data_name`."""
    settings = getattr(request.cls, "settings", None)
    with Cluster(settings, getattr(request.cls, "data_name", "data")) as cluster:
        yield cluster


@pytest.fixture(scope="class")
def devices(cluster):
    """The usable ones: "cpu", and then "gpu" if there is one."""
    with cluster.connect() as session:
        return session.usable_devices()


@pytest.fixture
def cleanup():
    """An ExitStack that unwinds when the test ends."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def connect(cluster, cleanup):
    """Opens sessions that last until the test ends. Other parameters are libpq's."""

    def connect(device=None, **parameters):
        session = cleanup.enter_context(cluster.connect(**parameters))
        if device:
            session.run(f"SET irregpu.device = {device}")
        return session

    return connect


@pytest.fixture
def sql(connect):
    return connect()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    gc.set_threshold(1_000_000)  # the oracles make millions of tuples, and hardly any cycles
    # As after Ctrl-C, the workers then get the time to stop their clusters.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    # Not in pyproject.toml, where releases of pytest-timeout disagree about the value's type.
    if config.option.timeout is None:
        is_long = any(map(os.environ.get, LONG_RUNS))
        config.option.timeout = LONG_TIMEOUT_SECONDS if is_long else TIMEOUT_SECONDS


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests also wait. They share the GPU, so only a few."""
    return min(len(os.sched_getaffinity(0)) + 1, 4)


def pytest_collection_modifyitems(items):
    ranks = {name: rank for rank, name in enumerate(SLOWEST)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


@pytest.hookimpl(wrapper=True)
def pytest_timeout_set_timer(settings):
    """The alarm repeats, since its test may go on to another subtest or wait for a thread."""
    result = yield
    if signal.getitimer(signal.ITIMER_REAL)[0]:
        signal.setitimer(signal.ITIMER_REAL, settings.timeout, REPEAT_TIMEOUT_SECONDS)
    return result


@pytest.hookimpl(wrapper=True)
def pytest_exception_interact():
    """pytest-timeout stops its clock at a failure, but later subtests and clean-ups can hang."""
    handler, clock = signal.getsignal(signal.SIGALRM), signal.getitimer(signal.ITIMER_REAL)
    result = yield
    signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, *clock)
    return result


def pytest_unconfigure(config):
    """Ends with the count. A test is one failure, however many of its subtests or fixtures fail."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats and not hasattr(config, "workerinput"):
        passed, failed, errors = (
            {report.nodeid for report in reporter.stats.get(outcome, ())}
            for outcome in ("passed", "failed", "error")
        )
        reporter.write_line(
            f"{len(passed - failed - errors)} passed, {len(failed | errors)} failed"
        )
