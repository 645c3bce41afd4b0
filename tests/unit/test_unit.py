"""Runs the C++ unit tests, and holds the program's parser of expectation files against the shared table of inputs."""

import json
import platform
import re
import shutil
import subprocess

import pytest
from support.program import BUILD, ROOT, require

FOLDER = BUILD / "tests/unit"
SOURCES = "".join(path.read_text() for path in (ROOT / "tests/unit").rglob("*_test.cpp"))
SUITES = sorted(set(re.findall(r"^TEST(?:_F)?\((\w+),", SOURCES, re.MULTILINE)))
INPUTS = json.loads((ROOT / "tests/board/expectation_inputs.json").read_text())


def assert_passes(program, suite, launcher=()):
    done = subprocess.run([*launcher, FOLDER / program, f"--gtest_filter={suite}.*"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    # A file that the build has left out would pass in silence.
    assert done.stdout.count("[       OK ]") == len(re.findall(rf"^TEST(?:_F)?\({suite},", SOURCES, re.MULTILINE))


@pytest.mark.parametrize("suite", SUITES)
def test_unit(suite):
    assert_passes("unit", suite)


@pytest.mark.exhaustive
@pytest.mark.skipif(platform.machine() != "x86_64", reason="for x86-64")
@pytest.mark.parametrize("processor", ["qemu64", "SandyBridge", "Haswell,-xsave"])
def test_patterns_without_avx2(processor):
    require(shutil.which("qemu-x86_64"), "qemu-user")
    assert_passes("unit_plain", "Pattern", ["qemu-x86_64", "-cpu", processor])


@pytest.mark.parametrize("sample", INPUTS, ids=[sample["why"] for sample in INPUTS])
def test_expectation_grammar(tmp_path, sample):
    path = tmp_path / "known.csv"
    path.write_bytes(sample["text"].encode())
    done = subprocess.run([FOLDER / "print_expectations", path], capture_output=True, text=True)
    if "error_line" in sample:
        assert done.returncode == 2 and done.stdout.startswith(f"{path}:{sample['error_line']}: "), done.stderr
        return
    wanted = [f"{name},{status}{f'({kind})' if kind else ''}".lower() for name, status, kind in sample["entries"]]
    assert (done.returncode, done.stdout.lower().splitlines()) == (0, wanted), done.stderr
