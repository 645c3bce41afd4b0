"""tools/board repro on traces that are truncated, foreign, damaged or full of a driver's text; and its parts."""

import random
import re
import subprocess
import tracemalloc

import pytest
from board import streams
from board_tool.repro import trace as traces
from board_tool.repro.command import reproducer_source
from board_tool.repro.definitions import definitions_in, source_of_kernels
from board_tool.repro.loops import rolled_into_loops
from board_tool.repro.prototypes import EXTENSION_CALLS, RECORDED_COMMANDS
from board_tool.status import BadInput, CannotRun
from support.boards import board
from support.program import ROOT, run
from support.repro import reproduce


@pytest.fixture(scope="session")
def real(tmp_path_factory):
    """On PoCL 3.1 the first test passes, the second accepts illegal calls and the third gets wrong data."""
    trace = tmp_path_factory.mktemp("trace") / "trace.txt"
    run("--trace", trace, "flags_errors", "map_flag_errors", "image_1d_array_slice_pitch")
    return trace.read_text()


def repro(folder, text, *options):
    (folder / "trace.txt").write_text(text)
    return streams.board("repro", folder / "trace.txt", "-o", folder / "out.c", *options)


def test_it_takes_the_worst_failure_or_the_one_asked_for(tmp_path, real):
    assert re.search(r"image_1d_array_slice_pitch/\w+: data, \d+ lines; 3 other cases", repro(tmp_path, real).err)
    assert "map_flag_errors/with_read: validation" in repro(tmp_path, real, "--case", "map_*").err
    done = repro(tmp_path, real, "--case", "flags_errors")
    assert done.code == 2 and "no failed case" in done.err


@pytest.mark.parametrize("end", ["\r\n", " \n\n"])
def test_line_ends_and_stdin_make_no_difference(tmp_path, real, end):
    repro(tmp_path, real)
    saved = real.replace("\n", end).rstrip().encode("utf-8-sig")
    assert board("repro", "-", input=saved).out == (tmp_path / "out.c").read_text()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: "", "is empty"),
        (lambda text: "TAP version 13\n1..1\n", "is the output of a run"),
        (lambda text: "\x7fELF" + text, "is no trace"),
        (lambda text: text.replace("trace 1", "trace 2", 1), "another version"),
        (lambda text: text[: len(text) // 2], "truncated after line"),
        (lambda text: text.removesuffix("end\n"), "truncated after line"),
        (lambda text: text[: text.index("case map_")] + "end\n", "no case fails"),
        (lambda text: text.replace("WriteImage(queue0", 'WriteImage(puts("x");queue0'), "damaged at line"),
        (lambda text: text.replace("\nworker\n", f"\n{'x' * 70000}\n"), "longer than 64 KiB"),
        (lambda text: re.sub(r"(?m)^(compare \S+ \d+) .*", r"\1", text), "damaged"),
    ],
)
def test_a_bad_trace_gets_a_clear_error_and_no_file(tmp_path, real, spoil, words):
    done = repro(tmp_path, spoil(real))
    assert done.code == 2 and words in done.err and not (tmp_path / "out.c").exists()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("differs", "new_check", "does not hold the check that failed"),
        ("clEnqueueWriteImage(", "clEnqueueWriteImageNV(", "does not know clEnqueueWriteImageNV"),
        ("clEnqueueWriteImage(queue0", "clEnqueueWriteImage(unknown", "cannot name"),
        ("failed data image-takes-host-pitches", "failed broken test-can-run", "says nothing about the driver"),
    ],
)
def test_where_it_cannot_it_says_why(tmp_path, real, old, new, words):
    done = repro(tmp_path, real.replace(old, new), "--case", "image_*/write")
    assert done.code == 3 and words in done.err


def test_the_trace_of_a_board_that_died(tmp_path, real):
    cut = real[: real.index("\n", real.index("clEnqueueWriteImage(")) + 1]
    assert repro(tmp_path, cut, "--board-died").code == 0
    assert re.search(r"clEnqueueWriteImage\([^;]*; /\* <- fails", (tmp_path / "out.c").read_text())


def test_the_trace_is_not_overwritten(tmp_path, real):
    assert repro(tmp_path, real, "-o", tmp_path / "trace.txt").code == 2
    assert (tmp_path / "trace.txt").read_text() == real


def test_a_drivers_text_stays_text(tmp_path, real):
    text = '*/ #error /* "); ??/ ??) %s größe \\x0a \\'
    trace = tmp_path / "trace.txt"
    trace.write_text(
        re.sub(r"(?m)^(about (device|driver|platform):|failed data \S+).*", lambda at: f"{at[1]} {text}", real)
    )
    assert reproduce(trace).on("pocl3").returncode == 1


def test_no_damage_ends_in_a_traceback(tmp_path, real):
    lines = real.splitlines()
    start = next(at for at, line in enumerate(lines) if line.startswith("case image_"))
    draw, trace, outcomes = random.Random(1), tmp_path / "trace.txt", set()
    for _ in range(200):
        at = draw.randrange(start, start + 25)
        words = lines[at].split(" ")
        words[draw.randrange(len(words))] = draw.choice(["", "0", "{", "}", "{0},", "x", *draw.choice(lines).split()])
        trace.write_text("\n".join([*lines[:at], " ".join(words), *lines[at + 1 :], ""]))
        try:
            outcomes.add(type([reproducer_source(one, "trace") for one in traces.choose_failure(str(trace), None)[0]]))
        except (BadInput, CannotRun) as error:
            outcomes.add(type(error))
    assert outcomes >= {list, BadInput}


def test_rolled_loops_do_what_the_lines_did(tmp_path):
    draw, lines = random.Random(2), []
    for _ in range(60):
        body = [
            (draw.randrange(5000), draw.randrange(-40, 40), draw.getrandbits(32)) for _ in range(draw.randint(1, 3))
        ]
        for i in range(draw.randint(1, 9)):
            lines += [
                f"show(2 * {400 + a + b * i}, 900 - {400 + b * i}, {(a + c * i) % 2**32:#x});" for a, b, c in body
            ]
    assert len(rolled_into_loops(lines)) < len(lines) * 0.7

    def output(statements):
        head = '#include <stdio.h>\nvoid show(int a, int b, unsigned c) { printf("%d %d %u\\n", a, b, c); }\n'
        (tmp_path / "a.c").write_text(head + "int main(void) {" + "\n".join(statements) + "}")
        subprocess.run(["cc", tmp_path / "a.c", "-o", tmp_path / "a"], check=True)
        return subprocess.run([tmp_path / "a"], capture_output=True, check=True).stdout

    assert output(rolled_into_loops(lines)) == output(lines)


@pytest.mark.parametrize("path", sorted((ROOT / "kernels").glob("*.cl")), ids=lambda path: path.name)
def test_the_source_for_all_kernels_has_each_and_an_unknown_name_keeps_all(path):
    lines = path.read_text().splitlines()
    kernels = {name for one in definitions_in(lines) if one.is_kernel for name in one.names}
    assert kernels >= set(re.findall(r"^kernel void (\w+)", path.read_text(), re.MULTILINE))
    for kernel in kernels:
        assert re.search(rf"\b{kernel}\b", "\n".join(source_of_kernels(lines, {kernel})))
    assert source_of_kernels(lines, {"pasted_together"}) == tuple(lines)


UNCHECKED_QUERY = "clGetDeviceImageInfoQCOM"  # no program makes it


def test_the_tool_knows_each_extension_call_of_the_program():
    calls = re.findall(r"X\((cl\w+), (?:ext::|decltype)", (ROOT / "src/cl/call_list.hpp").read_text())
    assert len(calls) > 20 and [call for call in calls if call not in {**EXTENSION_CALLS, **RECORDED_COMMANDS}] == [
        UNCHECKED_QUERY
    ]


def test_a_trace_past_the_limit_is_refused_unread(tmp_path, real):
    with open(tmp_path / "huge.txt", "w") as file:
        file.write(real)
        file.truncate(traces.LARGEST_TRACE + 1)
    done = streams.board("repro", tmp_path / "huge.txt")
    assert done.code == 2 and "limit of 1 GiB" in done.err


def test_memory_is_bounded_and_a_case_past_the_limit_is_refused(tmp_path, real, monkeypatch):
    monkeypatch.setattr(traces, "LARGEST_CASE", 1 << 14)
    head, case, rest = real.partition("case image_")
    filler = f"clFinish(queue0{' ' * 200})\n" * 50
    (tmp_path / "long.txt").write_text(head + f"case filler/all\n{filler}done\n" * 400 + case + rest)
    tracemalloc.start()
    failures, _ = traces.choose_failure(str(tmp_path / "long.txt"), "image_*")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert failures and peak < (tmp_path / "long.txt").stat().st_size / 8
    done = repro(tmp_path, head + case + rest.replace("\n", "\n" + filler * 2, 1), "--case", "image_*")
    assert done.code == 3 and "larger than the limit" in done.err
