"""tools/board baseline and compare."""

import pytest
from support.boards import board, failed, stream
from support.program import ROOT, environment, run

RELEASE = ROOT / "tests/formats/result-1.tap"
CRASH = {"kind": "crash", "ending": "Crash"}
LEFT = "left: 9 cases after 4 crashes"
SKIPPED = "left: 2 cases needs a larger --arena"


def by_case(*tests):
    return stream(*tests, verdict="data words")


def on_runs(folder, command, *runs, options=()):
    for number, text in enumerate(runs):
        (folder / f"{number}.tap").write_text(text)
    return board(command, *(f"{number}.tap" for number in range(len(runs))), *options, cwd=folder)


def entries(text):
    return sorted(line for line in text.splitlines() if line and not line.startswith("#"))


def test_a_baseline_is_by_case_and_what_varies_is_flake(tmp_path):
    first = [failed("fill_a", "x", "y", "z"), failed("fill_b", "all", **CRASH), failed("fill_c", "x", known=True)]
    second = [failed("fill_a", "x", "y"), failed("fill_b", "all"), ("fill_c", "skip"), ("fill_d", "pass")]
    done = on_runs(tmp_path, "baseline", by_case(*first), by_case(*second))
    assert (done.code, done.err) == (0, "")
    assert entries(done.out) == [
        "fill_a/x,Fail",
        "fill_a/y,Fail",
        "fill_a/z,Flake",
        "fill_b/all,Flake",
        "fill_c/x,Fail",
    ]
    assert "# data fill-writes-pattern clEnqueueFillBuffer\nfill_a/x,Fail" in done.out


def test_a_case_that_may_have_been_left_has_not_passed(tmp_path):
    runs = by_case(failed("fill_a", "x", "y", **CRASH)), by_case((*failed("fill_a", "x", **CRASH), LEFT))
    done = on_runs(tmp_path, "baseline", *runs)
    assert entries(done.out) == ["fill_a/x,Crash", "fill_a/y,Crash"] and "--keep-going" in done.err


def test_a_broken_test_is_never_known(tmp_path):
    tests = [failed("fill_a", "x", kind="broken"), ("fill_b", "fail", "fail: --require forbids this skip: no images")]
    done = on_runs(tmp_path, "baseline", by_case(*tests))
    assert entries(done.out) == [] and "fill_a/x fill_b" in done.err


def test_runs_of_the_release_go_by_whole_tests(tmp_path):
    assert entries(board("baseline", RELEASE).out) == ["map_read,Crash", "sub_fill,Fail"]
    later = by_case(("map_read", "pass"), failed("sub_fill", "x", "y"), failed("fill_a", "x"))
    done = on_runs(tmp_path, "baseline", RELEASE.read_text(), later)
    assert entries(done.out) == ["fill_a/x,Fail", "map_read,Flake", "sub_fill,Fail"]


def test_a_run_that_is_not_whole_makes_no_baseline(tmp_path):
    (tmp_path / "known").write_text("fill_a/x,Fail\n")
    cut = by_case(("fill_a", "pass")).partition("# end")[0]
    done = on_runs(tmp_path, "baseline", cut, options=["--update", "known"])
    assert done.code == 3 and "not whole" in done.err and (tmp_path / "known").read_text() == "fill_a/x,Fail\n"


OLD_FILE = """\ufeffname,status
# Reported to the vendor, gr\udcf6\udcdfer
fill_a/stays,Fail
"fill_a/changes", Fail  # since 22.3
fill_a/mended,Fail # bug 7
fill_a/rare,Flake
fill_b,Fail
fill_c,Crash
image_*/*.half,Fail
map_*,Fail
ram_*,Skip
svm_elsewhere/x,Fail"""
NEW_FILE = """\ufeffname,status
# Reported to the vendor, gr\udcf6\udcdfer
fill_a/stays,Fail
"fill_a/changes", Crash  # since 22.3
# bug 7
fill_a/rare,Flake
fill_b,Fail
image_*/*.half,Fail
map_*,Fail
ram_*,Skip
svm_elsewhere/x,Fail

# data fill-writes-pattern clEnqueueFillBuffer
image_2d/r.float,Fail

# exceptions to the globs above
map_read,Pass
"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_update_keeps_comments_and_what_was_written_by_hand(tmp_path, end):
    old, new = (text.replace("\n", end).encode(errors="surrogateescape") for text in (OLD_FILE, NEW_FILE))
    (tmp_path / "known").write_bytes(old)
    tap = by_case(
        (*failed("fill_a", "stays", known=True), *failed("fill_a", "changes", **CRASH)[2:]),
        failed("fill_b", "x", "y"),
        ("fill_c", "fail", "fail: unexpected pass: the --expect file lists this test as Crash"),
        failed("image_2d", "r.half", "r.float"),
        ("map_read", "pass"),
    )
    for _ in range(2):
        done = on_runs(tmp_path, "baseline", tap, options=["--update", "known"])
        assert (done.code, done.out, (tmp_path / "known").read_bytes()) == (0, "", new)


def speed(*texts):
    return ("speed_a", "pass", *(f"measure: speed_a {text}" for text in texts))


def test_compare_puts_new_findings_first_and_fixes_last(tmp_path):
    old = [failed("fill_a", "x", "y"), ("map_a", "pass"), ("map_b", "pass"), speed("4KiB 2 GB/s", "latency 10 us")]
    new = [failed("fill_a", "y", "z", known=True), ("map_a", "skip"), speed("4KiB 1 GB/s", "latency 11 us")]
    done = on_runs(tmp_path, "compare", by_case(*old), by_case(*new))
    assert done.code == 1
    assert [line.strip() for line in done.out.splitlines() if line] == [
        *("New findings (1)", "data fill-writes-pattern clEnqueueFillBuffer: 1", "fill_a/z"),
        "rerun: clmemtest --seed 1 fill_a/z",
        *("No longer run (2)", "map_a: skipped: no image support", "map_b: not in the run"),
        *("Slower (1)", "speed_a 4KiB: from 2 to 1 GB/s, 100% slower"),
        *("Fixed (1)", "data fill-writes-pattern clEnqueueFillBuffer: 1", "fill_a/x"),
        "Worse: 1 new findings, 2 no longer run, 1 slower, 1 fixed",
    ]


@pytest.mark.parametrize(
    ("old", "new", "options", "word"),
    [
        (failed("a", "x"), failed("a", "x", known=True), [], "The same"),
        (failed("a", "x", "y"), failed("a", "x"), [], "Better"),
        (failed("a", "x"), ("a", "fail", "fail: unexpected pass: listed as Fail"), [], "Better"),
        (failed("a", "x"), ("a", "skip"), [], "Worse"),
        (("a", "skip"), failed("a", "x"), [], "Worse"),
        (failed("a", "x"), failed("a", "x", **CRASH), [], "Worse"),
        (failed("a", "x", "y", **CRASH), (*failed("a", "x", **CRASH), LEFT), [], "Worse"),
        ((*failed("a", "x"), SKIPPED), ("a", "pass", SKIPPED), [], "Better"),
        (failed("a", "x"), ("a", "pass", SKIPPED), [], "Worse"),
        (
            speed("traffic@2s 9 GB/s", "first_failure 1 s"),
            speed("traffic@2s 1 GB/s", "first_failure 9 s"),
            [],
            "The same",
        ),
        (("a", "fail", "crash: signal 11"), failed("a", "x"), [], "Worse"),
        (("a", "fail", "fail: wrong data"), failed("a", "x", kind="broken"), [], "Worse"),
        (speed("latency 10 us"), speed("latency 11 us"), ["--slower", "5"], "Worse"),
        (speed("latency 10 us", "rate 1 GB/s"), speed("latency 5 us", "rate 2 GB/s"), ["--slower=0"], "The same"),
        (speed("rate 1 GB/s"), speed("rate 0 GB/s"), [], "Worse"),
    ],
)
def test_compare_exits_with_0_only_if_nothing_is_worse(tmp_path, old, new, options, word):
    done = on_runs(tmp_path, "compare", by_case(old), by_case(new), options=options)
    assert (done.code, done.out.splitlines()[-1].partition(":")[0]) == (int(word == "Worse"), word)


def test_compare_takes_a_run_of_the_release(tmp_path):
    later = by_case(("flags_errors", "pass"), ("map_read", "pass"), failed("sub_fill", "x", "y"))
    done = on_runs(tmp_path, "compare", RELEASE.read_text(), later)
    assert done.code == 0 and done.out.startswith("Fixed (1)\n  crash clEnqueueMapBuffer: 1\n    map_read\n")


def test_compare_does_not_pass_over_a_cut_run_or_a_second_one(tmp_path):
    good = by_case(("map_read", "pass"))
    assert on_runs(tmp_path, "compare", good, good.partition("# end")[0]).code == 1
    assert on_runs(tmp_path, "compare", good, good + good).code == 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("a", "fail", "crash: signal 11"), (*failed("a", "x", "y", **CRASH), LEFT)),
        (("a", "pass"), ("a", "pass", SKIPPED)),
    ],
)
def test_format_1_does_not_say_which_cases_it_left(tmp_path, old, new):
    assert on_runs(tmp_path, "compare", stream(old), by_case(new)).code == 0


def test_cases_that_always_skip_do_not_hide_a_flake(tmp_path):
    done = on_runs(tmp_path, "baseline", by_case((*failed("a", "x"), SKIPPED)), by_case(("a", "pass", SKIPPED)))
    assert (entries(done.out), done.err) == (["a/x,Flake"], "")


def test_an_upgrade_of_pocl(tmp_path):
    tests = ("--keep-going", "sub_copy_between_siblings", "image_copy_within", "map_flag_errors", "flags_queries")
    known, expect = tmp_path / "known", ("--expect", tmp_path / "known")
    old = run(*tests).out
    known.write_text(on_runs(tmp_path, "baseline", old).out)
    assert run(*tests, *expect).statuses == ["pass", "known", "known", "known"]

    new = run(*tests, *expect, env=environment("pocl7"))
    compared = on_runs(tmp_path, "compare", old, new.out)
    assert (new.code, compared.code) == (1, 0)
    assert "sub_copy_between_siblings/rect" in compared.out and compared.out.endswith(" 2 fixed\n")
    on_runs(tmp_path, "baseline", new.out, options=["--update", known])
    assert {entry.split("/")[0] for entry in entries(known.read_text())} == {"map_flag_errors"}
    assert run(*tests, *expect, env=environment("pocl7")).code == 0
