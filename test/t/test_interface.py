"""The installed catalogue against test/releases, which lists the interface of each release."""

import difflib
import os
import shutil
from pathlib import Path

import pytest

from harness import ROOT, literal, pg_config
from support import ServerTest

RELEASES = ROOT / "test/releases"
QUERY = Path(__file__).with_name("interface.sql").read_text()
ADVICE = """A released interface may only grow, and only in a new version with an upgrade script:
see "Making a release" in docs/installation.md. To list a version that is not yet released, run
    IRREGPU_LIST_INTERFACE=1 make test ARGS=t/test_interface"""

# Every call of an earlier release still runs, and CHANGELOG.md says how to get the old default.
NEW_DEFAULTS = {
    "gpu_gbdt_train": ("rounds integer DEFAULT 100", "rounds integer DEFAULT NULL::integer")
}


def catalogue(session):
    return sorted(line for (line,) in session.run(QUERY))


def is_kept(old, listed):
    """A view may gain columns at its end, since views that are built on it stay valid."""
    for function, (before, after) in NEW_DEFAULTS.items():
        old = old.replace(before, after) if old.startswith(f"function {function}(") else old
    start, _, end = old.rpartition(")")
    return old in listed or (
        old.startswith("view ")
        and any(new.startswith(f"{start}, ") and new.endswith(f"){end}") for new in listed)
    )


def changes(listed, installed):
    return [line for line in difflib.unified_diff(listed, installed, n=0) if line[1].isalpha()]


class TestInterface(ServerTest):
    @pytest.fixture(autouse=True)
    def read_listing(self, server):
        version = self.sql.value("SELECT extversion FROM pg_extension WHERE extname = 'irregpu'")
        self.listing = RELEASES / f"{version}.txt"
        if os.environ.get("IRREGPU_LIST_INTERFACE"):
            self.listing.write_text("".join(f"{line}\n" for line in catalogue(self.sql)))
        assert self.listing.exists(), f"{self.listing} is missing.\n{ADVICE}"
        self.listed = self.listing.read_text().splitlines()
        self.sql.run("BEGIN")

    def assert_unchanged(self, differences, listing, subject="The catalogue"):
        if differences:
            heading = f"{subject} (+) differs from {listing.relative_to(ROOT)} (-):"
            pytest.fail("\n".join([heading, *differences, ADVICE]))

    def upgrade_from(self, script):
        folder = self.cluster.staged(pg_config("--sharedir")) / "extension"
        shutil.copyfile(script, folder / f"irregpu--{script.name}")
        self.sql.run("DROP EXTENSION irregpu")
        self.sql.run(f"CREATE EXTENSION irregpu VERSION {literal(script.stem)}")
        self.sql.run("ALTER EXTENSION irregpu UPDATE")

    def test_the_catalogue_is_as_listed_and_keeps_that_of_each_earlier_release(self):
        self.assert_unchanged(changes(self.listed, catalogue(self.sql)), self.listing)
        for earlier in sorted(set(RELEASES.glob("*.txt")) - {self.listing}):
            lost = {
                old for old in earlier.read_text().splitlines() if not is_kept(old, self.listed)
            }
            self.assert_unchanged([f"-{line}" for line in sorted(lost)], earlier)
            self.upgrade_from(earlier.with_suffix(".sql"))
            subject = f"The catalogue that is updated from {earlier.stem}"
            self.assert_unchanged(changes(self.listed, catalogue(self.sql)), self.listing, subject)

    def test_each_kind_of_break_shows(self):
        def edit(column, old, new):
            return f"""UPDATE pg_proc SET {column} = array_replace({column}, {old}, {new})
                       WHERE proname = 'gpu_sssp'"""

        breaks = (
            "ALTER EXTENSION irregpu DROP FUNCTION gpu_bfs",
            "ALTER FUNCTION gpu_sssp VOLATILE",
            "ALTER FUNCTION gpu_sssp PARALLEL SAFE",
            "ALTER FUNCTION gpu_sssp STRICT",
            edit("proargnames", "'directed'", "'one_way'"),
            edit("proallargtypes", "'float8'::regtype", "'float4'::regtype"),
            """CREATE OR REPLACE FUNCTION gpu_lda_topics(model lda_model, words integer DEFAULT 5)
               RETURNS TABLE (topic integer, rank integer, word text, probability float8)
               AS '$libdir/irregpu' LANGUAGE C STABLE PARALLEL SAFE""",
            "ALTER TYPE lda_model SET (STORAGE = extended)",
            "CREATE CAST (lda_model AS bytea) WITHOUT FUNCTION;"
            "ALTER EXTENSION irregpu ADD CAST (lda_model AS bytea)",
            "ALTER VIEW irregpu_jobs RENAME pid TO process",
            "GRANT SELECT ON irregpu_resident TO PUBLIC",
            "REVOKE EXECUTE ON FUNCTION gpu_sssp FROM PUBLIC",
        )
        intact = catalogue(self.sql)
        self.sql.run("SAVEPOINT intact")
        for statement in breaks:
            self.sql.run(statement)
            assert len(changes(intact, catalogue(self.sql))) in (1, 2), statement
            self.sql.run("ROLLBACK TO intact")
