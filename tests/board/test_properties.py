"""No mix of runs turns "not run" into "passed", or a new failure into a known one."""

import random
import re

import pytest
from board_tool.baseline.expectations import Expectations, Status, parse

from .streams import board, entries, failed, fault, on_runs, quiet, stream

CASES = {
    "sub_fill": ["a", "b", "c", "d"],
    "image_2d_copy": ["r.float", "rg.float", "r.half_float"],
    "alloc_single": ["bank_0", "bank_1"],
}
WAYS = [("Fail", "data"), ("Fail", "refusal"), ("Crash", "crash"), ("Fail", "validation")]
NAMES = [f"{test}/{case}" for test, cases in CASES.items() for case in cases]


def simulated_run(rng, driver, versions=(2, 3, 3)):
    """The TAP of a run on a driver given as {TEST/CASE: way of failing}, and the cases that truly ran."""
    version, quick, by_pattern = rng.choice(versions), rng.random() < 0.2, rng.random() < 0.2
    tests, ran, selections = [], set(), []
    for test, cases in CASES.items():
        selected = cases[:2] if quick else cases
        selected = [rng.choice(selected)] if by_pattern else selected
        selections += selected
        # The driver offers only some formats and banks.
        offered = [case for case in selected if test == "sub_fill" or rng.random() < 0.8]
        ending = rng.choice(["finish"] * 5 + ["stop", "die", "skip"])
        if not offered or ending == "skip":
            tests.append((test, "skip"))
            continue
        done = offered if ending == "finish" else offered[: rng.randrange(len(offered))]
        ran |= {f"{test}/{case}" for case in done}
        comments = []
        for case in done:
            if way := driver.get(f"{test}/{case}"):
                comments += failed(test, case, status=way[0], kind=way[1])[2:]
        if ending == "die":
            comments += failed(test, "outside_cases" if version == 3 else "all", status="Crash", kind="crash")[2:]
        status = "fail" if comments else "pass"
        comments += [f"left: {len(offered) - len(done)} cases after the run was cut off"] * (ending == "stop")
        if version == 3:
            comments += [f"passed: {case}" for case in done if f"{test}/{case}" not in driver]
            comments += ["unselected: 1 case"] * (selected != cases)
        tests.append((test, status, *comments))
    options = f"tests={'.'.join(selections)}" + " --quick" * quick if quick or by_pattern else None
    return stream(*tests, version=version, options=options), ran


def random_driver(rng):
    return {name: rng.choice(WAYS) for name in NAMES if rng.random() < 0.4}


def statuses_in(text):
    known = Expectations(line.entry for line in parse(text.encode(), "known") if line.entry)
    return {name: [entry.status for entry in known.deciding(*name.split("/"))] for name in NAMES}


def test_a_baseline_lists_exactly_what_was_seen_to_fail(tmp_path):
    rng = random.Random(1)
    for _ in range(150):
        driver = random_driver(rng)
        taps, rans = zip(*(simulated_run(rng, driver) for _ in range(rng.randint(1, 4))))
        seen = set().union(*rans) & set(driver)
        listed = statuses_in(on_runs(tmp_path, "baseline", *taps).out)
        assert listed == {name: [Status(*driver[name])] if name in seen else [] for name in NAMES}, taps


def test_an_update_changes_only_the_lines_of_cases_that_ran(tmp_path):
    rng, removed = random.Random(2), 0
    for _ in range(200):
        before, after = random_driver(rng), random_driver(rng)
        (tmp_path / "known").write_text("".join(f"{name},{Status(*way)}\n" for name, way in before.items()))
        tap, ran = simulated_run(rng, after)
        assert on_runs(tmp_path, "baseline", tap, options=["--update", "known"]).code == 0
        for name, statuses in statuses_in((tmp_path / "known").read_text()).items():
            old, new = ([Status(*driver[name])] if name in driver else [] for driver in (before, after))
            may_not_know = not new and "format: 2" in tap
            assert statuses in ([old] if name not in ran else [new, old] if may_not_know else [new]), (name, tap)
            removed += bool(old and not statuses)
    assert removed > 100


def test_compare_reports_only_true_fixes_and_every_new_failure(tmp_path):
    rng, fixes = random.Random(3), 0
    for _ in range(300):
        before = random_driver(rng)
        after = {name: way for name, way in before.items() if rng.random() < 0.7}
        after.update({rng.choice(NAMES): rng.choice(WAYS)} if rng.random() < 0.3 else {})
        (old, ran_before), (new, ran_after) = simulated_run(rng, before), simulated_run(rng, after)
        is_quiet = "format: 3" in new and rng.random() < 0.2
        done = on_runs(tmp_path, "compare", old, quiet(new) if is_quiet else new)
        sections = {part.split()[0]: set(re.findall(r"^    (\S+)$", part, re.M)) for part in done.out.split("\n\n")}
        failed_before = ran_before & set(before)
        fixed = sections.get("Fixed", set()) & set(NAMES)
        assert fixed <= (failed_before & ran_after) - set(after), (old, new)
        new_failures = {
            name for name in ran_after & set(after) if name not in ran_before or before.get(name) != after[name]
        }
        assert is_quiet or new_failures == sections.get("New", set()) & set(NAMES), (old, new)
        assert done.code == 1 or not (new_failures or failed_before - ran_after), (old, new)
        fixes += len(fixed)
    assert fixes > 50


@pytest.mark.exhaustive
def test_a_hundred_thousand_cases(tmp_path):
    """Nothing is timed: work in proportion to the square of this many cases would not end."""
    cases = [f"order{n}.float" for n in range(20_000)]
    failing = [f"image_2d_copy/{case}" for case in cases]
    passed = [f"passed: {' '.join(cases[at : at + 40])}" for at in range(0, len(cases), 40)]
    others = [(f"image_2d_{name}", "pass", *passed) for name in ("fill", "map", "transfer", "buffers")]
    bad = stream(failed("image_2d_copy", *cases), *others, closing=fault(1, "copy", *failing))
    good = stream(("image_2d_copy", "pass", *passed), *others)
    assert on_runs(tmp_path, "compare", bad, good).out.endswith(" 20000 fixed\n")
    assert "20,000 cases" in board("report", "0.tap", "1.tap", cwd=tmp_path).out
    for run, lines in (("0.tap", 20_001), ("0.tap", 20_001), ("1.tap", 0)):
        assert board("baseline", run, "--update", "known", cwd=tmp_path).code == 0
        assert len(entries((tmp_path / "known").read_text())) == lines
