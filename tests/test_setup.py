"""The README's first command, and installing."""

import shutil
import subprocess

import pytest
from support import ROOT, environment, run


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a checkout") / "clmemtest"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "build*", "tests"))
    return folder


def test_run_builds_prints_only_tap_and_installs(checkout, tmp_path):
    done = run("flags_queries", command=[checkout / "tools/run"], env=environment(), cwd=tmp_path)
    assert done.code == 0 and done.named("pass") == ["flags_queries"] and "building" in done.err
    done = run("nothing", command=[checkout / "tools/run"])
    assert (done.code, done.out) == (2, "")

    subprocess.run(
        ["meson", "install", "-C", checkout / "build", "--destdir", tmp_path], check=True, capture_output=True
    )
    installed = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file())
    assert installed == ["usr/local/bin/clmemtest", "usr/local/share/man/man1/clmemtest.1"]


def test_elsewhere_than_debian_the_packages_are_named(checkout, tmp_path):
    for tool in ("bash", "dirname"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done = run(command=[checkout / "tools/run"], env={"PATH": str(tmp_path), "HOME": str(tmp_path)})
    assert (done.code, done.out) == (3, "") and "g++ meson ninja-build opencl-c-headers" in done.err
