"""tools/board compare."""

import pytest

from .streams import CRASH, FORMATS, board, failed, fault, on_runs, quiet, stream

FORMAT_1 = FORMATS / "result-1.tap"
STOPPED = "left: 9 cases after 4 crashes"
SKIPPED = "left: 2 cases needs a larger --arena"


def speed(*texts):
    return ("speed_a", "pass", *(f"measure: speed_a {text}" for text in texts))


def test_compare_puts_new_findings_first_and_fixes_last(tmp_path):
    old = [failed("fill_a", "x", "y"), ("map_a", "pass"), ("map_b", "pass"), speed("4KiB 2 GB/s", "latency 10 us")]
    new = [
        (*failed("fill_a", "y", "z", known=True), "passed: x"),
        ("map_a", "skip"),
        speed("4KiB 1 GB/s", "latency 11 us"),
    ]
    done = on_runs(tmp_path, "compare", stream(*old), stream(*new))
    assert done.code == 1
    assert [line.strip() for line in done.out.splitlines() if line] == [
        *("New findings (1)", "data fill-repeats-pattern clEnqueueFillBuffer: 1", "fill_a/z"),
        "rerun: clmemtest --seed 1 fill_a/z",
        *("No longer run (2)", "map_a: skipped: no image support", "map_b: not in the run"),
        *("Slower (1)", "speed_a 4KiB: from 2 to 1 GB/s, 100% slower"),
        *("Fixed (1)", "data fill-repeats-pattern clEnqueueFillBuffer: 1", "fill_a/x"),
        "Worse: 1 new findings, 2 no longer run, 1 slower, 1 fixed",
    ]


@pytest.mark.parametrize(
    ("old", "new", "options", "word"),
    [
        (failed("a", "x"), failed("a", "x", known=True), [], "The same"),
        (failed("a", "x", "y"), (*failed("a", "x"), "passed: y"), [], "Better"),
        (failed("a", "x", "y"), failed("a", "x"), [], "Worse"),
        (("a", "pass", "passed: x y"), ("a", "pass", "passed: x"), [], "Worse"),
        (("a", "pass", "passed: x"), ("a", "pass", "passed: x y"), [], "The same"),
        (failed("a", "outside_cases"), ("a", "pass", "passed: x"), [], "Better"),
        (failed("a", "x", kind="refusal"), failed("a", "x"), [], "Worse"),
        (failed("a", "x"), ("a", "fail", "fail: unexpected pass: listed as Fail", "passed: x"), [], "Better"),
        (failed("a", "x"), ("a", "skip"), [], "Worse"),
        (("a", "skip"), failed("a", "x"), [], "Worse"),
        (failed("a", "x"), failed("a", "x", **CRASH), [], "Worse"),
        (failed("a", "x", "y", **CRASH), (*failed("a", "x", **CRASH), STOPPED), [], "Worse"),
        ((*failed("a", "x"), SKIPPED), ("a", "pass", "passed: x", SKIPPED), [], "Better"),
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
    done = on_runs(tmp_path, "compare", stream(old), stream(new), options=options)
    assert (done.code, done.out.splitlines()[-1].partition(":")[0]) == (int(word == "Worse"), word)


def test_compare_takes_a_run_of_format_1(tmp_path):
    later = stream(("flags_errors", "pass"), ("map_read", "pass"), failed("sub_fill", "x", "y"))
    done = on_runs(tmp_path, "compare", FORMAT_1.read_text(), later)
    assert done.code == 0 and done.out.startswith("Fixed (1)\n  crash: 1\n    map_read\n")


def test_compare_does_not_pass_over_a_truncated_run_or_a_second_one(tmp_path):
    good = stream(("map_read", "pass"))
    assert on_runs(tmp_path, "compare", good, good.partition("# end")[0]).code == 1
    assert on_runs(tmp_path, "compare", good, good + good).code == 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("a", "fail", "crash: signal 11"), (*failed("a", "x", "y", **CRASH), STOPPED)),
        (("a", "pass"), ("a", "pass", SKIPPED)),
    ],
)
def test_format_1_does_not_say_which_cases_did_not_run(tmp_path, old, new):
    assert on_runs(tmp_path, "compare", stream(old, version=1), stream(new)).code == 0


@pytest.mark.parametrize(
    ("old", "new", "last_line"),
    [
        ("findings", "known", "The same: 0 new findings, 0 no longer run, 0 slower, 0 fixed"),
        ("findings", "clean", "Better: 0 new findings, 0 no longer run, 0 slower, 16 fixed"),
        ("lava", "cases", "Worse: 0 new findings, 4 no longer run, 0 slower, 1 cannot tell, 0 fixed"),
    ],
)
def test_files_of_format_2(old, new, last_line):
    done = board("compare", *(FORMATS / f"0.2.0/{name}.tap" for name in (old, new)))
    assert done.out.splitlines()[-1] == last_line and "cannot tell its faults" in done.err


def test_format_2_counts_the_cases_that_did_not_run_and_knows_a_quick_run(tmp_path):
    old = stream(("a", "pass"), version=2)
    assert (
        "a: 2 cases not run, from 0" in on_runs(tmp_path, "compare", old, stream(("a", "pass", SKIPPED), version=2)).out
    )
    assert on_runs(tmp_path, "compare", old, stream(("a", "pass"), version=2, options="tests=1 --quick")).code == 1


def test_two_runs_of_format_2_with_the_same_selection_had_the_same_cases(tmp_path):
    runs = (stream(test, version=2, options="tests=1 --quick") for test in (failed("a", "x"), ("a", "pass")))
    assert on_runs(tmp_path, "compare", *runs).out.endswith("1 fixed\n")


def with_fault(traits, *cases):
    names = [f"a/{case}" for case in cases]
    closing = [*fault(1, traits, *names), f"feature: maps {'avoid; faults: 1' if 'map' in traits else 'ok'}"]
    return stream((*failed("a", *cases), "passed: w x y z"), closing=closing)


def test_findings_are_listed_under_the_programs_faults(tmp_path):
    done = on_runs(tmp_path, "compare", with_fault("fill", "x"), with_fault("map, offset", "y", "z"))
    assert [line.strip() for line in done.out.splitlines() if line][:-1] == [
        *("New findings (2)", "fault 1: data fill-repeats-pattern, fails when map, offset: 2", "a/y", "a/z"),
        "rerun: clmemtest --seed 1 a/y",
        *("Fixed (1)", "fault 1: data fill-repeats-pattern, fails when fill: 1", "a/x"),
        *("Features (1)", "maps: from ok to avoid"),
    ]


@pytest.mark.parametrize(
    ("new", "word"),
    [
        (with_fault("fill", "x", "y"), "The same"),
        (with_fault("map", "x", "y"), "Worse"),
        (with_fault("fill", "x", "y", "z"), "Worse"),
        (with_fault("fill", "x"), "Unclear"),
        (stream(("a", "pass", "passed: w x y z"), closing=["feature: maps ok"]), "Unclear"),
    ],
)
def test_a_quiet_run_is_compared_by_its_faults_and_shows_no_fix(tmp_path, new, word):
    for old in (with_fault("fill", "x", "y"), quiet(with_fault("fill", "x", "y"))):
        done = on_runs(tmp_path, "compare", old, quiet(new))
        assert (done.code, done.out.splitlines()[-1].partition(":")[0]) == (int(word != "The same"), word)
        assert "cannot tell which cases ran" in done.err
