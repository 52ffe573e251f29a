"""Installs the last commit in each way that users do, outside the checkout and into a throw-away
cluster. The package is made from the archive. Unless IRREGPU_FULL_PACKAGES is set, it is the only
one that is built, without CUDA and without optimizing."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest

from harness import ROOT, Cluster, pg_config

FULL = bool(os.environ.get("IRREGPU_FULL_PACKAGES"))
QUICK = {} if FULL else {"NVCC": "", "DEB_BUILD_OPTIONS": "noopt noautodbgsym"}
VERSION = re.search(r"default_version = '(.*)'", (ROOT / "irregpu.control").read_text())[1]
SEMANTIC_VERSION = r"\A\d+\.\d+\.\d+\Z"
# Of version 1.0.0 of the PGXN Meta Spec.
REQUIRED_KEYS = {"abstract", "license", "maintainer", "meta-spec", "name", "provides", "version"}
OPTIONAL_KEYS = {"description", "prereqs", "release_status", "resources", "tags"}


def run(*command, folder=ROOT):
    done = subprocess.run(
        command, cwd=folder, env=os.environ | QUICK, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, f"{command} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
    return done.stdout


def files_under(root):
    return {path.name for path in root.rglob("*") if path.is_file()}


class InstalledCluster(Cluster):
    def __init__(self, install):
        super().__init__()
        self.install = install


@pytest.mark.skipif(
    not ((ROOT / ".git").exists() and shutil.which("git")), reason="this is no git clone"
)
class TestPackages:
    @pytest.fixture(autouse=True)
    def unpack_archive(self, cleanup):
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="irregpu-")))
        run("make", "dist")
        self.archive = ROOT / f"build/irregpu-{VERSION}.zip"
        self.source = self.folder / self.archive.stem
        with zipfile.ZipFile(self.archive) as archive:
            for entry in archive.infolist():
                Path(archive.extract(entry, self.folder)).chmod(entry.external_attr >> 16 or 0o755)
        # What a later release would bring.
        self.upgrade_script = f"irregpu--{VERSION}--later.sql"
        (self.source / "sql" / self.upgrade_script).write_text("CREATE VIEW news AS SELECT 7")

    def assert_works(self, install):
        with InstalledCluster(install) as cluster, cluster.connect() as sql:
            shutil.rmtree(self.source)
            sql.run("CREATE TABLE edges (id int, source int, target int, cost float8)")
            sql.run("INSERT INTO edges VALUES (1, 0, 1, 4), (2, 0, 2, 1), (3, 2, 1, 2)")
            for device in sql.usable_devices():
                sql.run(f"SET irregpu.device = {device}")
                rows = sql.run("SELECT vertex, distance FROM gpu_sssp('edges', 0) ORDER BY 1")
                assert rows == [("0", "0"), ("1", "3"), ("2", "1")]
            sql.run("ALTER EXTENSION irregpu UPDATE TO later")
            assert sql.value("TABLE news") == "7"

    def make_install(self, root):
        run("make", f"--jobs={os.cpu_count()}", folder=self.source)
        run("make", "install", f"DESTDIR={root}", folder=self.source)
        assert "irregpu-engine" in files_under(root)
        run("make", "uninstall", f"DESTDIR={root}", folder=self.source)
        assert files_under(root) == set()
        run("make", "install", f"DESTDIR={root}", folder=self.source)

    def test_the_archive_describes_itself_to_pgxn(self):
        meta = json.loads((self.source / "META.json").read_text())
        assert set(meta) - OPTIONAL_KEYS == REQUIRED_KEYS
        assert (meta["meta-spec"]["version"], meta["license"]) == ("1.0.0", "postgresql")
        assert f"{meta['name']}-{meta['version']}" == self.source.name
        for version in meta["version"], meta["prereqs"]["runtime"]["requires"]["PostgreSQL"]:
            assert re.search(SEMANTIC_VERSION, version)
        extension = meta["provides"]["irregpu"]
        assert extension["version"] == VERSION
        for key in ("file", "docfile"):
            assert (self.source / extension[key]).is_file(), key

    @pytest.mark.skipif(not FULL, reason="set IRREGPU_FULL_PACKAGES to build it")
    def test_from_the_archive(self):
        self.assert_works(self.make_install)

    @pytest.mark.skipif(not FULL, reason="set IRREGPU_FULL_PACKAGES to build it")
    def test_from_a_clone(self):
        clone = self.folder / "clone"
        run("git", "clone", "--quiet", ROOT, clone)
        shutil.copy(self.source / "sql" / self.upgrade_script, clone / "sql")
        self.source = clone
        self.assert_works(self.make_install)

    @pytest.mark.skipif(not shutil.which("dh"), reason="debhelper is not installed")
    @pytest.mark.skipif(
        not pg_config("--bindir").is_relative_to("/usr/lib/postgresql"),
        reason="the server is not Debian's",
    )
    def test_from_the_package(self):
        run("make", "deb", folder=self.source)
        (package,) = self.source.glob(f"build/postgresql-*-irregpu_{VERSION}_*.deb")
        needs = re.findall(r"(?:^|, )([a-z]+)", run("dpkg-deb", "--field", package, "Depends"))
        libraries = {"libc", "libjpeg", "libmetis", "libpng", "libtiff", "libwebp"}
        assert {"postgresql", *libraries} <= set(needs)

        def unpack(root):
            run("dpkg-deb", "--extract", package, root)

        self.assert_works(unpack)
