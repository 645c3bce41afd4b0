"""Debian's packages, the host tool's wheel, and their one version."""

import os
import re
import shutil
import sys
import zipfile

import pytest
from support import builds
from support.builds import VERSION, tool
from support.program import ROOT, require, run

RESULT = ROOT / "tests/formats/result-1.tap"


def test_all_agree_on_the_version():
    assert run("--version", env=os.environ).out == f"clmemtest {VERSION}\n"
    assert (ROOT / "debian/changelog").read_text().startswith(f"clmemtest ({VERSION}) ")
    assert re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == VERSION


def assert_writes_the_same_page(installed):
    page = run("report", RESULT, command=[installed], env=os.environ, cwd="/")
    assert page.code == 0 and page.out == tool(ROOT / "tools/board", "report", RESULT), page.err
    assert run("log", RESULT, command=[installed], env=os.environ).code == 1


def build_packages(folder, *options, only_family=None):
    """Returns the folder into which all of them are unpacked."""
    require(shutil.which("dh") and shutil.which("dh_python3"), "debhelper")
    only_line_numbers = {**os.environ, "DEB_CXXFLAGS_APPEND": "-g1"}  # for a faster build
    source = builds.copy_source(folder / "source", only_family)
    tool("dpkg-buildpackage", "--no-sign", *options, cwd=source, env=only_line_numbers)
    assert tool("git", "status", "--short", cwd=folder / "source") == ""
    for package in folder.glob("*.deb"):
        tool("dpkg-deb", "--extract", package, folder / "root")
    return folder / "root"


def assert_hardened_with_symbols(root):
    program = root / "usr/bin/clmemtest"
    builds.assert_needs_only_libc(program)
    builds.assert_hardened(program)
    [symbols] = root.glob("usr/lib/debug/.build-id/*/*.debug")
    builds.assert_no_exceptions_or_rtti(symbols)


@pytest.mark.exhaustive
def test_debian_packages(tmp_path):
    root = build_packages(tmp_path)
    assert_hardened_with_symbols(root)
    require(shutil.which("lintian"), "lintian")
    # The project names no holder of its copyright.
    lintian = ["lintian", "--fail-on", "error,warning", "--suppress-tags", "copyright-without-copyright-notice"]
    tool(*lintian, *tmp_path.glob("*.changes"))

    known = root / "usr/share/clmemtest/expectations/pocl3.csv"
    done = run("--expect", known, "flags_queries", command=[root / "usr/bin/clmemtest"])
    assert (done.code, done.statuses, done.err) == (0, ["pass"], "")
    assert_writes_the_same_page(root / "usr/bin/clmemtest-board")


@pytest.mark.exhaustive
def test_debian_package_for_arm64(tmp_path):
    require(shutil.which("aarch64-linux-gnu-g++") and shutil.which("qemu-aarch64"), "the cross compiler or QEMU")
    options = ["--build=any", "--host-arch=arm64", "--build-profiles=cross,nocheck"]
    root = build_packages(tmp_path, *options, only_family="flags")
    assert_hardened_with_symbols(root)
    depends = tool("dpkg-deb", "--field", tmp_path / f"clmemtest_{VERSION}_arm64.deb", "Depends")
    assert re.fullmatch(r"libc6(:arm64)? \(>= [\d.]+\)\n", depends)
    libc = "/usr/aarch64-linux-gnu"
    emulator = ["qemu-aarch64", "-L", libc, "-E", f"LD_LIBRARY_PATH={libc}/lib"]
    assert tool(*emulator, root / "usr/bin/clmemtest", "--list") == run("--list", "flags_*", env=os.environ).out


@pytest.mark.exhaustive
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_pip_installs_the_host_tool(route, tmp_path):
    source = builds.copy_source(tmp_path / "source")
    # The system's pip and setuptools, so that nothing is downloaded.
    tool(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path / "venv")
    pip, offline = [tmp_path / "venv/bin/python", "-m", "pip"], ["--no-index", "--no-build-isolation"]
    wanted = f"git+{source.as_uri()}"
    if route == "wheel":
        tool(*pip, "wheel", *offline, "--wheel-dir", tmp_path, source)
        assert tool("git", "status", "--short", cwd=source) == "" and not (source / "build").exists()
        wanted = tmp_path / f"clmemtest_board-{VERSION}-py3-none-any.whl"
        packed = {name.partition("/")[2] for name in zipfile.ZipFile(wanted).namelist() if ".dist-info/" not in name}
        assert packed == set(tool("git", "ls-files", cwd=source / "tools/board_tool").splitlines())
    tool(*pip, "install", *offline, wanted)
    shutil.rmtree(source)
    assert_writes_the_same_page(tmp_path / "venv/bin/clmemtest-board")
