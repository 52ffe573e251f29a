"""What the pages for developers name is in the tree, and they name every folder of the source."""

import re

import pytest

from harness import ROOT
from manual import PAGES

FAMILIES = ("graph", "gbdt", "lda", "hough", "poisson")
SOURCES = "src/**/* kernels/**/* sql/parts/* scripts/* bench/**/*.py test/[ct]/*.* Makefile *.mk"
MADE_WHEN_RUNNING = ("irregpu.so", "pg_stat_tmp/irregpu.sock", "/dev/shm", "build/")
ELSEWHERE = ("postgres.h",)


@pytest.fixture(scope="module")
def words():
    files = (file for pattern in SOURCES.split() for file in ROOT.glob(pattern) if file.is_file())
    return {
        word
        for file in files
        if file.name != "test_design_pages.py"
        for word in re.findall(r"\w+", file.read_text())
    }


def path_exists(path):
    """A path is from the root, the name of a suite, or a file's bare name."""
    places = (path, f"test/{path}.*", f"src/**/{path}", f"test/t/{path}")
    return any(next(ROOT.glob(place), None) for place in places[: 2 if "/" in path else 4])


def missing_names(text, words):
    missing = []
    for quoted in re.findall(r"`([^`]+)`", text):
        if quoted in MADE_WHEN_RUNNING + ELSEWHERE:
            continue
        if " " not in quoted and (re.search("[./]", quoted) or (ROOT / quoted).exists()):
            paths = {quoted.replace("<family>", family) for family in FAMILIES}
            missing += sorted(path for path in paths if not path_exists(path))
        else:
            missing += [word for word in re.findall(r"[A-Za-z]\w*", quoted) if word not in words]
    return missing


class TestDesignPages:
    def test_what_they_name_exists(self, words):
        for name in ("docs/architecture.md", "docs/development.md"):
            # The data's own folders are not in the tree.
            text = PAGES[name].prose.partition("## Real data")[0]
            assert missing_names(text, words) == [], name

    def test_every_folder_is_in_the_layout(self):
        text = PAGES["docs/architecture.md"].prose
        named = {
            quoted.replace("<family>", family)
            for quoted in re.findall(r"`(src/[^`]+)`", text)
            for family in FAMILIES
        }
        folders = {file.parent.relative_to(ROOT).as_posix() for file in ROOT.glob("src/**/*.[ch]")}
        assert folders - named == set()

    def test_what_is_gone_is_noticed(self, words):
        text = "`job_run`, `job_walk`, `c/hash`, `c/cash`, `src/<family>/ops.h`, `*_stairs.h`"
        assert missing_names(text, words) == [
            "job_walk",
            "c/cash",
            "src/gbdt/ops.h",
            "src/hough/ops.h",
            "src/poisson/ops.h",
            "*_stairs.h",
        ]
