"""baseline, compare and report on what the program really prints, and the program on what baseline writes."""

import random
from xml.etree import ElementTree

from support.program import environment, run
from support.quick_driver import run_quick

from .streams import entries, on_runs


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


FILL_FAULT = "fill:sub_origin_dropped"
TESTS = ["sub_fill", "sub_read_rect", "sub_overlap_errors", "sub_write"]


def test_no_selection_makes_a_fix_or_a_flake_of_a_failure(tmp_path):
    switches, known = f"{FILL_FAULT},read_rect:crash,copy:error_swallowed", tmp_path / "known"
    full = run_quick(switches, "--keep-going", *TESTS)
    baseline = on_runs(tmp_path, "baseline", full.out).out
    assert {line.split(",")[0] for line in entries(baseline) if "/" in line} == set(full.findings)
    known.write_text(baseline)
    assert run_quick(switches, "--expect", known, *TESTS).statuses.count("known") == 3

    rng = random.Random(1)
    cases = run_quick("", "--list", *(f"{test}/*" for test in TESTS)).out.split()
    selections = [["--quick", *TESTS], TESTS, ["--exclude", "*/*inner", *TESTS], ["--without", "fills", *TESTS]]
    for selection in selections + [rng.sample(cases, rng.randint(1, 4)) for _ in range(6)]:
        part = run_quick(switches, *selection).out
        assert "Flake" not in on_runs(tmp_path, "baseline", full.out, part).out
        assert on_runs(tmp_path, "baseline", part, options=["--update", known]).code == 0
        assert {line for line in entries(known.read_text()) if "/" in line or line in baseline} == set(
            entries(baseline)
        )
        compared = on_runs(tmp_path, "compare", full.out, part)
        assert compared.code == 1 and compared.out.endswith(" 0 fixed\n"), selection


def test_a_line_for_a_whole_test_outlives_a_rerun_of_one_case(tmp_path):
    for pattern, left in (("sub_fill/plain.at_start", "sub_fill,Fail\n"), ("sub_fill", "")):
        (tmp_path / "known").write_text("sub_fill,Fail\n")
        on_runs(tmp_path, "baseline", run_quick("", pattern).out, options=["--update", "known"])
        assert (tmp_path / "known").read_text() == left


def test_a_resumed_death_mends_nothing(tmp_path):
    arguments = ["--output", tmp_path / "run.tap", "--resume", "sub_fill"]
    full = run_quick(FILL_FAULT, *arguments).out
    (tmp_path / "run.tap").write_text("".join(full.partition("# run: sub_fill\n")[:2]))
    died = run_quick(FILL_FAULT, *arguments).out
    assert set(entries(on_runs(tmp_path, "baseline", full).out)) < set(
        entries(on_runs(tmp_path, "baseline", full, died).out)
    )
    assert on_runs(tmp_path, "compare", full, died).out.endswith(" 0 fixed\n")


def test_a_known_refusal_does_not_cover_wrong_data(tmp_path):
    known = tmp_path / "known"
    refused, wrong = (run_quick(f"write_rect:{name}", "rect_exact_write") for name in ("exact_fit_refused", "lost"))
    case = next(
        name for name, kind in refused.findings.items() if (kind, wrong.findings.get(name)) == ("refusal", "data")
    )
    known.write_text(on_runs(tmp_path, "baseline", refused.out).out)
    assert f"{case},Fail(refusal)" in known.read_text()
    assert run_quick("write_rect:exact_fit_refused", "--expect", known, case).code == 0
    assert run_quick("write_rect:lost", "--expect", known, case).code == 1


def test_a_baseline_steers_random_sequences_and_waives_none(tmp_path):
    tests, known = ["--max-memory", "1M", "sub_*", "fill_*", "model_sub_buffers"], tmp_path / "known"
    known.write_text(on_runs(tmp_path, "baseline", run_quick(FILL_FAULT, *tests).out).out)
    assert "\nfault:" in known.read_text() and "Flake" not in known.read_text() and "model_" not in known.read_text()
    assert run_quick(FILL_FAULT, "--expect", known, *tests).code == 0
    plain, steered = (run_quick(FILL_FAULT, *options, "model_sub_buffers") for options in ([], ["--expect", known]))
    assert (plain.statuses, steered.statuses) == (["fail"], ["pass"])
    assert on_runs(tmp_path, "compare", plain.out, steered.out).out.endswith(" 1 cannot tell, 0 fixed\n")


def test_reports_have_the_programs_faults_and_features_also_with_quiet(tmp_path):
    for options in ([], ["--quiet"]):
        real = run_quick(FILL_FAULT, *options, *TESTS)
        assert (on_runs(tmp_path, "log", real.out).out, on_runs(tmp_path, "compare", real.out, real.out).code) == (
            real.out,
            0,
        )
        (fault,) = real.lines("fault")
        traits = fault.partition("fails when: ")[2].partition(";")[0]
        assert f"fails when <b>{traits}</b>" in on_runs(tmp_path, "report", real.out).out
        suite = ElementTree.fromstring(on_runs(tmp_path, "report", real.out, options=["--format=junit"]).out)[0]
        features = [
            f"{one.get('name')[8:]} {one.get('value')}" for one in suite[0] if one.get("name").startswith("feature.")
        ]
        assert features == [line.partition(";")[0] for line in real.lines("feature")] != []
