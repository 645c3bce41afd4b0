"""What holds for all of src/: its layers, what it links, and the names of its tests and cases."""

import graphlib
import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from support import builds
from support.program import BUILD, PROGRAM, ROOT, run

SOURCE = ROOT / "src"
LAYERS = ["base", "cl", "harness/core", "harness/objects", "harness/enqueue", "harness/check", "suites"]
RUNNER_LAYERS = ["records", "options", "selection", "diagnosis", "report", "worker", "schedule", "process", "main.cpp"]
LAYERS += [f"runner/{name}" for name in RUNNER_LAYERS]


def layer_of(path):
    (layer,) = [index for index, name in enumerate(LAYERS) if path.is_relative_to(SOURCE / name)]
    return layer


def test_includes_run_one_way():
    includes = {
        path: [SOURCE / name for name in re.findall(r'#include "(\w+/.*)"', path.read_text())]
        for path in SOURCE.rglob("*.[ch]pp")
    }
    assert sum(map(len, includes.values())) > len(includes)
    upwards = [(path, name) for path, names in includes.items() for name in names if layer_of(name) > layer_of(path)]
    assert upwards == []
    graphlib.TopologicalSorter(includes).prepare()


def test_calls_run_one_way():
    """A header of a lower layer could declare what a higher one defines, so this asks the object files."""
    defined, used = {}, []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(BUILD, entry["file"]).resolve()
        if not re.fullmatch(r"clmemtest\.p/.*\.o", entry["output"]):
            continue
        table = subprocess.run(["gcc-nm", "-PC", BUILD / entry["output"]], capture_output=True, text=True, check=True)
        for name, kind in re.findall(r"^(clmemtest::.*?) ([TRDBU]) [ 0-9a-f]*$", table.stdout, re.MULTILINE):
            used.append((source, name)) if kind == "U" else defined.setdefault(name, source)
    calls = [(source, name, defined[name]) for source, name in used if name in defined]
    assert len(calls) > 500
    assert [(source, name) for source, name, home in calls if layer_of(home) > layer_of(source)] == []


def test_only_the_calls_layer_reaches_the_driver():
    bare_call = re.compile(r"^[^/\"]*(?<![.\w:])cl[A-Z]\w+\(", re.MULTILINE)
    above = [path for path in SOURCE.rglob("*.[ch]pp") if layer_of(path) > LAYERS.index("cl")]
    assert above and bare_call.search("  return clFinish(queue);")
    assert [path for path in above if bare_call.search(re.sub(r'"[^"\n]*"|//.*', "", path.read_text()))] == []


def test_the_native_build_is_small_and_self_contained():
    builds.assert_small_and_self_contained(PROGRAM)


def test_case_names_are_valid_and_differ():
    tests = [line.split()[0] for line in run("--list", env=os.environ).out.splitlines()]
    cases = [line.split()[0] for line in run("--list", "*/*", env=os.environ).out.splitlines()]
    assert [name for name in cases if not re.fullmatch(r"[a-z0-9_]+/[a-z0-9_.-]{1,78}", name)] == []
    assert [name for name, count in Counter(cases).items() if count > 1] == []
    assert list(dict.fromkeys(name.split("/")[0] for name in cases)) == tests
