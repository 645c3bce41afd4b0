"""tools/board baseline."""

import pytest

from .streams import CRASH, FORMATS, board, entries, failed, fault, on_runs, quiet, stream

FORMAT_1 = FORMATS / "result-1.tap"
STOPPED = "left: 9 cases after 4 crashes"
SKIPPED = "left: 2 cases needs a larger --arena"


def update(folder, text, *runs):
    (folder / "known").write_text(text)
    done = on_runs(folder, "baseline", *runs, options=["--update", "known"])
    assert done.code == 0, done.err
    return (folder / "known").read_text()


@pytest.mark.parametrize("version", [2, 3])
def test_a_baseline_has_cases_and_classes_and_what_varies_is_flake(tmp_path, version):
    first = [failed("fill_a", "x", "y", "z"), failed("fill_b", "all", **CRASH), failed("fill_c", "x", known=True)]
    passed = ["passed: z"] * (version == 3)
    second = [(*failed("fill_a", "x", "y"), *passed), failed("fill_b", "all"), ("fill_c", "skip"), ("fill_d", "pass")]
    done = on_runs(tmp_path, "baseline", stream(*first, version=version), stream(*second, version=version))
    assert (done.code, bool(done.err)) == (0, version == 2)
    assert entries(done.out) == [
        *("fill_a/x,Fail(data)", "fill_a/y,Fail(data)", "fill_a/z,Flake(data)"),
        *("fill_b/all,Flake(crash)", "fill_b/all,Flake(data)", "fill_c/x,Fail(data)"),
    ]
    assert "# data fill-repeats-pattern clEnqueueFillBuffer\nfill_a/x,Fail(data)" in done.out


def test_a_case_that_always_fails_twice_gets_a_line_for_each_class(tmp_path):
    tap = stream((*failed("fill_a", "x"), *failed("fill_a", "x", **CRASH)[2:]))
    assert entries(on_runs(tmp_path, "baseline", tap, tap).out) == ["fill_a/x,Crash(crash)", "fill_a/x,Fail(data)"]
    for line in ("fill_a/x,Fail", "fill_a/x,Fail(data)", "fill_a/*,Fail"):
        assert set(entries(update(tmp_path, line, tap))) == {line, "fill_a/x,Crash(crash)", "fill_a/x,Fail(data)"}


def test_an_update_changes_the_class(tmp_path):
    assert update(tmp_path, "fill_a/x,Fail(refusal)\n", stream(failed("fill_a", "x"))) == "fill_a/x,Fail(data)\n"
    for line in ("fill_a/*,Fail(refusal)", "fill_a/x,Flake(refusal)", "fill_*,Flake(refusal)"):
        assert entries(update(tmp_path, line, stream(failed("fill_a", "x")))) == sorted([line, "fill_a/x,Fail(data)"])


def test_an_update_names_the_lines_that_do_not_do_what_they_seem_to(tmp_path):
    (tmp_path / "known").write_text("bug 12,Fail,fill_a/y\nfill_a/x,Fail\n")
    done = on_runs(tmp_path, "baseline", stream(failed("fill_a", "x")), options=["--update", "known"])
    assert "1 name of no test, such as 'bug 12'" in done.err and "1 line with no class, such as fill_a/x" in done.err


def test_a_test_that_stopped_early_is_named(tmp_path):
    runs = stream(failed("fill_a", "x", "y", **CRASH)), stream((*failed("fill_a", "x", **CRASH), STOPPED))
    done = on_runs(tmp_path, "baseline", *runs)
    assert entries(done.out) == ["fill_a/x,Crash(crash)", "fill_a/y,Crash(crash)"] and "--keep-going" in done.err


DEATH = failed("image_2d_copy", "all", **CRASH)
NOT_RUN = {
    "quick": ("x", stream(("image_2d_copy", "pass", "unselected: 5 cases", "passed: y"), options="tests=1 --quick")),
    "one case": ("x", stream(("image_2d_copy", "pass", "unselected: 5 cases", "passed: y"), options="tests=1")),
    "death": ("x", stream(failed("image_2d_copy", "outside_cases", **CRASH))),
    "bank": ("bank_1", stream(("image_2d_copy", "pass", "passed: bank_0"))),
    "format": ("r.float", stream(("image_2d_copy", "pass", "passed: rg.float"))),
    "steered": ("x", stream(("image_2d_copy", "pass", "passed: x y", "steered: x"))),
    "broken": ("x", stream(failed("image_2d_copy", "x", kind="broken"))),
    "outside cases": (
        "outside_cases",
        stream(("image_2d_copy", "pass", "unselected: 5 cases", "passed: y"), options="tests=1"),
    ),
    "quiet": ("x", quiet(stream(("image_2d_copy", "pass", "passed: y")))),
    "2: quick": ("x", stream(("image_2d_copy", "pass"), version=2).replace("\n# platform", " --quick\n# platform")),
    "2: one case": ("x", stream(("image_2d_copy", "pass"), version=2, options="tests=00000001")),
    "2: death": ("x", stream(DEATH, version=2)),
    "2: skipped": ("x", stream(("image_2d_copy", "pass", SKIPPED), version=2)),
    "2: bank": ("bank_1", stream(("image_2d_copy", "pass"), version=2)),
    "2: format": ("r.float", stream(("image_2d_copy", "pass"), version=2)),
}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(("case", "other"), NOT_RUN.values(), ids=NOT_RUN)
def test_a_case_that_did_not_run_has_not_passed(tmp_path, case, other, version):
    failing, line = stream(failed("image_2d_copy", case), version=version), f"image_2d_copy/{case},Fail(data)"
    assert line in entries(on_runs(tmp_path, "baseline", failing, other).out)
    assert line in entries(update(tmp_path, line, other))
    compared = on_runs(tmp_path, "compare", failing, other)
    assert compared.code == 1 and compared.out.endswith(" 0 fixed\n")


def test_an_earlier_version_may_not_have_had_the_case(tmp_path):
    for version in (1, 2):
        runs = stream(failed("fill_a", "x")), stream(("fill_a", "pass"), version=version)
        assert entries(on_runs(tmp_path, "baseline", *runs).out) == ["fill_a/x,Fail(data)"]


def test_format_2_shows_a_pass_by_its_checksum_or_as_an_unexpected_pass(tmp_path):
    release = FORMATS / "0.2.0"
    known = (release / "baseline.csv").read_text()
    assert update(tmp_path, known, (release / "known.tap").read_text()) == known
    for partial in ("cases.tap", "quick.tap"):
        assert set(entries(known)) <= set(entries(update(tmp_path, known, (release / partial).read_text())))
    assert entries(update(tmp_path, known, (release / "clean.tap").read_text())) == []
    unexpected = ("sub_fill", "fail", "fail: unexpected pass: the --expect file lists sub_fill/plain.inner as Fail")
    after = update(tmp_path, known, stream(unexpected, version=2, options="tests=00000001"))
    assert set(entries(known)) - set(entries(after)) == {"sub_fill/plain.inner,Fail"}


def test_a_line_for_a_whole_test_goes_only_after_all_of_its_cases_ran(tmp_path):
    for evidence in ("unselected: 1 case", SKIPPED, STOPPED):
        assert update(tmp_path, "fill_a,Fail\n", stream(("fill_a", "pass", "passed: x", evidence))) == "fill_a,Fail\n"
    assert update(tmp_path, "fill_a,Fail\n", stream(("fill_a", "pass", "passed: x"))) == ""


def test_cases_that_always_skip_do_not_hide_a_flake(tmp_path):
    runs = stream((*failed("a", "x"), SKIPPED)), stream(("a", "pass", "passed: x", SKIPPED))
    done = on_runs(tmp_path, "baseline", *runs)
    assert (entries(done.out), done.err) == (["a/x,Flake(data)"], "")


def test_a_broken_test_is_never_known(tmp_path):
    tests = [failed("fill_a", "x", kind="broken"), ("fill_b", "fail", "fail: --require forbids this skip: no images")]
    done = on_runs(tmp_path, "baseline", stream(*tests))
    assert entries(done.out) == [] and "fill_a/x fill_b" in done.err


def test_lost_findings_do_not_make_a_line_for_the_whole_test(tmp_path):
    done = on_runs(tmp_path, "baseline", stream(("fill_a", "fail", "fail: wrong data")))
    assert entries(done.out) == [] and "were lost: fill_a" in done.err


def test_runs_of_format_1_go_by_whole_tests(tmp_path):
    assert entries(board("baseline", FORMAT_1).out) == ["map_read,Crash", "sub_fill,Fail"]
    later = stream(("map_read", "pass"), failed("sub_fill", "x", "y"), failed("fill_a", "x"))
    done = on_runs(tmp_path, "baseline", FORMAT_1.read_text(), later)
    assert entries(done.out) == ["fill_a/x,Fail(data)", "map_read,Flake", "sub_fill,Fail"]


def test_an_incomplete_run_makes_no_baseline(tmp_path):
    (tmp_path / "known").write_text("fill_a/x,Fail\n")
    truncated = stream(("fill_a", "pass")).partition("# end")[0]
    done = on_runs(tmp_path, "baseline", truncated, options=["--update", "known"])
    assert done.code == 3 and "incomplete" in done.err and (tmp_path / "known").read_text() == "fill_a/x,Fail\n"


def test_a_quiet_run_with_failures_makes_no_baseline(tmp_path):
    done = on_runs(tmp_path, "baseline", quiet(stream(failed("fill_a", "x"))))
    assert (done.code, done.out) == (2, "") and "cannot tell which cases failed" in done.err


WITH_FAULTS = stream(
    failed("sub_fill", "x", "y"),
    failed("model_sub_buffers", "sequence_3"),
    failed("map_read", "x", **CRASH),
    failed("map_errors", "x", kind="validation"),
    failed("model_images", "sequence_1", kind="refusal"),
    closing=[
        *fault(1, "fill, sub-buffer", "sub_fill/x", "sub_fill/y", "model_sub_buffers/sequence_3"),
        *fault(2, "map", "map_read/x", kind="crash", rule="legal-call-survives"),
        *fault(3, "unknown", "model_images/sequence_1", kind="refusal", rule="legal-call-succeeds"),
        *fault(4, "map", "map_errors/x", kind="validation", rule="flags-are-checked"),
    ],
)
FILE_WITH_FAULTS = """# Example GPU; 4.5; OpenCL 3.0; FULL_PROFILE

# data fill-repeats-pattern, fails when fill, sub-buffer
fault:fill+sub-buffer,Fail(data)
sub_fill/x,Fail(data)
sub_fill/y,Fail(data)

# crash legal-call-survives, fails when map
fault:map,Crash(crash)
map_read/x,Crash(crash)

# refusal legal-call-succeeds, fails when unknown
model_images/sequence_1,Fail(refusal)

# validation flags-are-checked, fails when map
map_errors/x,Fail(validation)
"""


def test_faults_get_lines_that_steer_the_random_sequences(tmp_path):
    done = on_runs(tmp_path, "baseline", WITH_FAULTS)
    assert done.out == FILE_WITH_FAULTS and "1 random sequence not listed" in done.err


def test_a_sequence_that_fails_in_spite_of_its_faults_line_is_listed_alone(tmp_path):
    line = "model_sub_buffers/sequence_3,Fail(data)\n"
    assert update(tmp_path, FILE_WITH_FAULTS, WITH_FAULTS) == FILE_WITH_FAULTS.replace(
        "\n\n# crash", f"\n{line}\n# crash"
    )


def test_a_faults_line_goes_with_the_last_of_its_cases(tmp_path):
    after = update(
        tmp_path, FILE_WITH_FAULTS, stream(("sub_fill", "pass", "passed: x"), ("map_read", "pass", "passed: x"))
    )
    assert [line for line in entries(after) if line.startswith("fault:")] == ["fault:fill+sub-buffer,Fail(data)"]
    assert update(tmp_path, "fault:fill,Fail(data)\n", stream(("sub_fill", "pass", "passed: x"))) != ""


OLD_FILE = """\ufeffname,status
# Reported to the vendor, gr\udcf6\udcdfer
fill_a/stays,Fail
"fill_a/changes", Fail  # since 22.3
fill_a/mended,Fail # bug 7
fill_a/noted,Fail,1e+00,seen on rev. B
fill_a/timed,Fail,0.5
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
"fill_a/changes", Crash(crash)  # since 22.3
# bug 7
# 1e+00,seen on rev. B
fill_a/rare,Flake
fill_b,Fail
image_*/*.half,Fail
map_*,Fail
ram_*,Skip
svm_elsewhere/x,Fail

# data fill-repeats-pattern clEnqueueFillBuffer
image_2d/r.float,Fail(data)

# exceptions to the globs above
image_2d/rg.half,Pass
map_read,Pass
"""


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_update_keeps_comments_and_what_was_written_by_hand(tmp_path, end):
    old, new = (text.replace("\n", end).encode(errors="surrogateescape") for text in (OLD_FILE, NEW_FILE))
    (tmp_path / "known").write_bytes(old)
    tap = stream(
        (
            *failed("fill_a", "stays", known=True),
            *failed("fill_a", "changes", **CRASH)[2:],
            "passed: noted timed mended rare",
        ),
        failed("fill_b", "x", "y"),
        ("fill_c", "fail", "fail: unexpected pass: the --expect file lists this test as Crash"),
        (*failed("image_2d", "r.half", "r.float"), "passed: rg.half rg.float"),
        ("map_read", "pass"),
    )
    for _ in range(2):
        done = on_runs(tmp_path, "baseline", tap, options=["--update", "known"])
        assert (done.code, done.out, (tmp_path / "known").read_bytes()) == (0, "", new)
