"""The Yocto recipe's files and its ptest. Buildroot and BitBake themselves are not run: they download their tools."""

import os
import re
import shutil
import subprocess

import pytest
from support.boards import BUSYBOX, ON_HOST_DRIVER, QUICK
from support.program import PROGRAM, ROOT, require

RECIPE = ROOT / "packaging/yocto/recipes-test/clmemtest/clmemtest.bb"
PACKAGE = ROOT / "packaging/buildroot/package/clmemtest/clmemtest.mk"


def test_the_recipe_names_all_that_meson_needs(tmp_path):
    for name in re.findall(r"file://(\S+);subdir", RECIPE.read_text()):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    for command in (["meson", "setup", "build", "-Dhost_parts=false"], ["ninja", "-n", "-C", "build"]):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("path", [RECIPE, PACKAGE], ids=["yocto", "buildroot"])
def test_the_options_exist(path):
    passed = set(re.findall(r"-D(\w+)=", path.read_text()))
    assert passed and passed <= set(re.findall(r"option\('(\w+)'", (ROOT / "meson_options.txt").read_text()))


def run_ptest(folder, *arguments):
    require(BUSYBOX, "busybox")
    script = shutil.copy(RECIPE.parent / "clmemtest/run-ptest", folder)
    environment = {**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    done = subprocess.run([BUSYBOX, "sh", script, *arguments], env=environment, capture_output=True, text=True)
    return done.returncode, re.findall(r"^(?:PASS|FAIL|SKIP): .*", done.stdout, re.MULTILINE)


def test_the_ptest_gives_each_result_and_the_exit_status(tmp_path):
    passes = ["PASS: flags_queries", "PASS: flags_errors"]
    assert run_ptest(tmp_path, *ON_HOST_DRIVER, *QUICK) == (0, [*passes, "SKIP: migrate_images"])
    assert run_ptest(tmp_path, *ON_HOST_DRIVER, *QUICK, "--require=*") == (1, [*passes, "FAIL: migrate_images"])
    assert run_ptest(tmp_path, "--library=/none") == (3, ["FAIL: clmemtest"])
    (tmp_path / "expectations.csv").write_text("flags_errors,Skip\n")
    assert run_ptest(tmp_path, *ON_HOST_DRIVER, "flags_errors") == (0, ["SKIP: flags_errors"])
