"""The README's first command, and what Meson does beyond building: install, test, dist and subprojects."""

import os
import re
import shutil
import tarfile

import pytest
from support import builds
from support.program import ROOT, environment, run

FOR_THE_BOARD = {"bin/clmemtest", "share/man/man1/clmemtest.1"}
NO_DRIVER = {**os.environ, "OCL_ICD_VENDORS": os.devnull}


def files_in(folder, prefix=""):
    paths = [path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {prefix + str(path.relative_to(folder)) for path in paths}


def install(build, destination):
    builds.tool("meson", "install", "-C", build, "--destdir", destination)
    return destination / "usr/local"


@pytest.fixture
def checkout(tmp_path):
    return builds.copy_source(tmp_path / "a checkout/clmemtest", only_family="flags")


# One test, because each build costs many seconds.
@pytest.mark.exhaustive
def test_run_then_meson_test_and_install(checkout, tmp_path):
    build = checkout / "build"
    done = run("flags_queries", command=[checkout / "tools/run"], env=environment(), cwd=tmp_path)
    assert done.code == 0 and done.named("pass") == ["flags_queries"] and "building" in done.err
    done = run("nothing", command=[checkout / "tools/run"])
    assert (done.code, done.out) == (2, "")

    meson_test = ["meson", "test", "-C", build, "--test-args=flags_queries"]
    assert "1 subtests passed" in builds.tool(*meson_test, env=environment())
    failed = builds.attempt(*meson_test, env=NO_DRIVER)
    assert failed.returncode == 1 and re.search(r"^Fail: +1", failed.stdout, re.MULTILINE)

    whole = install(build, tmp_path / "whole")
    builds.tool("meson", "configure", build, "-Dhost_parts=false")
    for_the_board = FOR_THE_BOARD | files_in(ROOT / "tests/expectations", "share/clmemtest/expectations/")
    assert files_in(install(build, tmp_path / "board")) == for_the_board
    assert files_in(whole) >= for_the_board | files_in(ROOT / "tools/board_tool", "share/clmemtest/tools/board_tool/")
    assert files_in(whole) >= {"share/man/man1/clmemtest-board.1", "share/doc/clmemtest/docs/boards.md"}
    assert (whole / "share/clmemtest/clmemtest-kernels.cl").read_text() == (build / "clmemtest-kernels.cl").read_text()

    shutil.rmtree(checkout)
    done = run(
        "--expect", whole / "share/clmemtest/expectations/pocl3.csv", "flags_queries", command=[whole / "bin/clmemtest"]
    )
    assert done.code == 0
    done = run("report", "-", command=[whole / "bin/clmemtest-board"], input=done.out.encode())
    assert done.code == 0 and "flags_queries" in done.out and "<style" in done.out


def test_elsewhere_than_debian_the_packages_are_named(checkout, tmp_path):
    for tool in ("bash", "dirname"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done = run(command=[checkout / "tools/run"], env={"PATH": str(tmp_path), "HOME": str(tmp_path)})
    assert (done.code, done.out) == (3, "") and "g++ meson ninja-build opencl-c-headers" in done.err


@pytest.mark.exhaustive
def test_dist_needs_no_driver(checkout):
    builds.tool("meson", "setup", "build", "-Doptimization=0", "-Db_pch=true", cwd=checkout)
    assert re.search(r"starts +OK", builds.tool("meson", "dist", "-C", checkout / "build", env=NO_DRIVER))
    with tarfile.open(checkout / f"build/meson-dist/clmemtest-{builds.VERSION}.tar.xz") as archive:
        assert f"clmemtest-{builds.VERSION}/debian/rules" in archive.getnames()


@pytest.mark.exhaustive
def test_as_a_subproject_it_keeps_its_own_rules_and_the_parents_hardening(tmp_path):
    builds.copy_source(tmp_path / "subprojects/clmemtest")
    (tmp_path / "meson.build").write_text(
        "project('parent', 'cpp', default_options: ['cpp_std=c++11', 'optimization=s', 'debug=false', 'b_pie=true'])\n"
        "subproject('clmemtest', default_options: ['families=flags'])\n"
        "test('parent', find_program('clmemtest'), args: '--version')\n"
    )
    builds.tool("meson", "setup", "build", cwd=tmp_path, env={**os.environ, "CXXFLAGS": "-fexceptions -frtti"})
    assert f"clmemtest {builds.VERSION}" in builds.tool("meson", "test", "-C", tmp_path / "build", "-v", "parent")
    program = tmp_path / "build/subprojects/clmemtest/clmemtest"
    builds.assert_needs_only_libc(program)
    builds.assert_no_exceptions_or_rtti(program)
    builds.assert_full_relro(program)
    assert "Type: DYN" in " ".join(builds.tool("readelf", "--file-header", program).split())
    assert run("flags_queries", command=[program]).named("pass") == ["flags_queries"]


def test_the_launcher_alone_says_what_it_lacks(tmp_path):
    done = run("--help", command=[shutil.copy(ROOT / "tools/board", tmp_path)], env=os.environ)
    assert done.code == 3 and f"no folder board_tool in {tmp_path}" in done.err


def test_the_host_tools_man_page_has_every_command():
    page = builds.tool("man", "--warnings", "-l", ROOT / "docs/clmemtest-board.1")
    commands = re.findall(r"^    (\w+)", builds.tool(ROOT / "tools/board", "--help"), re.MULTILINE)
    assert "ssh" in commands and "warning" not in page
    assert [name for name in commands if not re.search(rf"^ +{name} [A-Z]", page, re.MULTILINE)] == []


@pytest.mark.parametrize(
    ("buildtype", "flags"), [("plain", set()), ("debug", {"-O0", "-g", "-fstack-protector-strong"})]
)
def test_a_build_type_replaces_the_default_flags(buildtype, flags, tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.endswith("FLAGS")}
    builds.tool("meson", "setup", tmp_path, f"--buildtype={buildtype}", env=env)
    assert (
        set(
            re.findall(
                r" (-O\w|-g|-s|-fstack-protector\S*|-D_FORTIFY_SOURCE\S*)(?= )", (tmp_path / "build.ninja").read_text()
            )
        )
        == flags
    )
