"""The real prove and Meson read the output, and LAVA's lines have its form."""

import json
import re
import shlex
import subprocess

import pytest
from support.program import FAULTY, PROGRAM, script
from support.quick_driver import quick_environment, run_quick

TESTS = ["sub_write/plain.inner", "sub_fill/plain.inner", "image_2d_copy"]
NOISY = "no_images,hostile_names,platforms:print,write:print"
CASES = [
    (NOISY, [], True),
    (NOISY, ["--lava"], True),
    (NOISY, ["--quiet"], True),
    (f"{NOISY},fill:exit", [], False),
    ("platforms:none", [], False),
]


def wrapper(folder, options):
    command = shlex.join([str(PROGRAM), "--library", str(FAULTY), *options, *TESTS])
    return script(folder / "run.sh", f"#!/bin/sh\nexec {command}\n")


@pytest.mark.parametrize("switches, options, passes", CASES)
def test_prove(tmp_path, switches, options, passes):
    done = subprocess.run(
        ["prove", "-e", "", wrapper(tmp_path, options)],
        env=quick_environment(switches),
        capture_output=True,
        text=True,
    )
    assert (done.returncode == 0) == passes
    if switches.startswith(NOISY):
        assert "Tests=3," in done.stdout and "Parse errors" not in done.stdout
        assert ("Failed test:  2" in done.stdout) != passes


@pytest.mark.parametrize("switches, options, passes", CASES)
def test_meson(tmp_path, switches, options, passes):
    (tmp_path / "meson.build").write_text(
        f"project('x')\ntest('t', find_program('{wrapper(tmp_path, options)}'), protocol: 'tap')\n"
    )
    subprocess.run(["meson", "setup", "build"], cwd=tmp_path, check=True, capture_output=True)
    done = subprocess.run(
        ["meson", "test", "-C", "build"], cwd=tmp_path, env=quick_environment(switches), capture_output=True, text=True
    )
    log = json.loads((tmp_path / "build/meson-logs/testlog.json").read_text())
    assert (done.returncode == 0) == passes == (log["result"] == "OK")
    assert "TAP parsing error" not in done.stdout
    assert not passes or "2 subtests passed" in done.stdout


def test_lava_lines():
    done = run_quick("no_images,fill:lost", "--lava", "--max-memory", "1M", *TESTS, "speed_copy")
    rows = re.findall(
        r"^# <LAVA_SIGNAL_TESTCASE TEST_CASE_ID=([\w-]+) RESULT=(\w+)(?: MEASUREMENT=([\d.]+) UNITS=[^\s>]+)?>$",
        done.out,
        re.MULTILINE,
    )
    assert len(rows) == done.out.count("<LAVA") == len({name for name, _, _ in rows})
    assert {name: result for name, result, value in rows if not value} == {
        name: r.status for name, r in done.results.items()
    }
    assert sum(bool(value) for _, _, value in rows) == done.out.count("# measure: ") > 5
    assert re.search(r"^# why: no image support\n(#.*\n)*ok 3 image_2d_copy # SKIP$", done.out, re.MULTILINE)
