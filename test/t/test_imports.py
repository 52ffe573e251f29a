"""Imports run one way: no folder includes, directly or through others, one that includes it."""

import graphlib
import re
from collections import defaultdict

import pytest

from harness import ROOT

FAMILIES = {"graph", "gbdt", "lda", "hough", "poisson"}


def imports_by_folder():
    imports = defaultdict(set)
    for path in (ROOT / "src").rglob("*.[ch]"):
        folder = path.parent.relative_to(ROOT / "src").as_posix()
        for header in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            if (ROOT / "src" / header).exists():
                imports[folder] |= {header.rpartition("/")[0]} - {folder}
    return imports


def check_for_cycles(imports):
    graphlib.TopologicalSorter(imports).prepare()


def test_folders_have_no_cycle():
    check_for_cycles(imports_by_folder())


def test_a_cycle_would_be_noticed():
    imports = imports_by_folder()
    imports["engine/device"].add("engine/job")
    with pytest.raises(graphlib.CycleError):
        check_for_cycles(imports)


def test_each_layer_knows_only_those_below_it():
    for folder, imported in imports_by_folder().items():
        top, tops = folder.partition("/")[0], {each.partition("/")[0] for each in imported}
        if top != "pg":
            assert "pg" not in tops, folder
            assert not tops & (FAMILIES - {top}), folder
        if top != "engine":
            assert not imported & {"engine/job", "engine/server"}, folder
        if top == "pg":
            assert "engine" not in tops, folder


def test_kernels_know_nothing_of_jobs():
    for path in (ROOT / "kernels").rglob("*.cu*"):
        assert not re.search(r'#include "(pg|engine/(job|memory|server))/', path.read_text()), path
