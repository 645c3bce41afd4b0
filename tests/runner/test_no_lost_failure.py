"""Two properties, over seeded options, expectations, faults, signals, full disks, baselines and resumes.

Once a run has seen a failure that no expectation covers, no later step exits with 0 or drops it, and a test
fails only for a cause that some step has shown. And no mix of selection, baseline and resume turns a case that
did not run into one that passed, or a new failure into a known one.
"""

import fnmatch
import random
import re
import resource
import signal

import pytest
from support.program import ROOT, run
from support.quick_driver import Running, run_quick

from runner.result_files import on_stdout

TESTS = ["fill_pattern_4/size_1*", "sub_write/*.inner", "sub_fill", "sub_migrate/plain.*", "image_2d_copy"]
LISTED = ["fill_pattern_4", "sub_write", "sub_fill", "sub_migrate", "image_2d_copy"]
LISTED += ["sub_fill/plain.*", "sub_fill/use_host_ptr.inner", "sub_write/*", "sub_migrate/plain.inner"]
# A run has at most one fault of each group.
FAULTS = [["fill:lost", "fill:crash", "fill:exit"], ["migrate:abort"], ["write:one_short"], ["map:corrupts"]]
STATUSES = ["Pass", "Fail", "Crash", "Timeout", "Flake", "Skip"]
OPTIONS = [["--lava"], ["--isolate"], ["--fail-fast"], ["--repeat", "2"], ["--require", "image_*"], ["--keep-going"]]
ENDINGS = {"fail": "Fail", "crash": "Crash", "timeout": "Timeout"}


def covered(expected, case, kind, ending):
    """No two of the lines for cases match the same case."""
    own = [status for glob, status in expected.items() if "/" in glob and fnmatch.fnmatch(case, glob)]
    whole = expected.get(case.split("/")[0])
    if not own and kind == "data" and ending != "Fail":
        return whole == "Flake"
    return kind != "broken" and (own[0] if own else whole) in (ending, "Flake")


def uncovered(out, expected):
    """The tests in which the output shows a failure that is not listed, and those where it cannot be told.

    A message that was cut off before its finding does not name its case.
    """
    found, doubtful, test, ending, nameless = set(), set(), None, None, []
    for line in [*out.splitlines(), "# run: "]:
        key, _, text = line.removeprefix("# ").partition(": ")
        if key in ("run", "cut", "bad", "resumed"):
            if nameless and any(glob.startswith(f"{test}/") for glob in expected):
                doubtful.add(test)
            elif any(expected.get(test) not in (said, "Flake") for said in nameless):
                found.add(test)
            test, nameless = test if key == "resumed" else text, []
        elif key == "cause":
            ending = text.split()[1]
        elif key == "finding":
            nameless = []
            if not covered(expected, *text.split()[:2], ending):
                found.add(test)
        elif key in ENDINGS and text.startswith(("unexpected pass", "--require")):
            found.add(test)
        elif key in ENDINGS:
            nameless.append(ENDINGS[key])
    return found, doubtful


def step(rng, arguments, last):
    """Runs until the end or some mishap."""
    mishap = None if last else rng.choice([signal.SIGTERM, signal.SIGINT, signal.SIGKILL, "full disk"])
    room = rng.randrange(400, 9000) if mishap == "full disk" else resource.RLIM_INFINITY
    switches = ",".join(rng.choice(group) for group in rng.sample(FAULTS, rng.choice([0, 0, 1, 2])))
    at = rng.choice(["# run: sub", "# run: fill", "# fail: ", "# crash: ", "# rerun: ", "# finding: ", "ok "])

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    with Running(switches, *arguments, preexec_fn=limit) as running:
        return running.end(mishap if isinstance(mishap, signal.Signals) and running.reaches(at) else None)


@pytest.mark.parametrize("seed", range(8))
def test_failure_that_was_seen_is_never_lost(tmp_path, seed):
    rng = random.Random(seed)
    for story in range(6):
        journal = tmp_path / f"{story}.tap"
        expected = {name: rng.choice(STATUSES) for name in rng.sample(LISTED, rng.randrange(6))}
        arguments = ["--output", journal, "--resume", *TESTS]
        for option in rng.sample(OPTIONS, rng.randrange(3)):
            arguments += option
        for i, (name, status) in enumerate(expected.items()):
            (tmp_path / f"{i}.csv").write_text(f"{name},{status}\n")
            arguments += ["--expect", tmp_path / f"{i}.csv"]

        seen, doubtful = set(), set()
        for left in reversed(range(rng.randrange(2, 5))):
            done = step(rng, arguments, last=left == 0)
            found, maybe = uncovered(done.out, expected)
            seen, doubtful = seen | found, doubtful | maybe
            assert done.code != 2 and (done.code != 0 or not seen), f"{arguments}\n{done.out}"
        assert done.out == on_stdout(journal) and done.code == (1 if done.named("fail") else 0), done.out
        assert seen <= set(done.named("fail")) <= seen | doubtful, f"{arguments} {expected}\n{done.out}"


WHOLE = ["sub_write", "sub_fill", "sub_migrate", "fill_pattern_4"]
SELECTIONS = [
    WHOLE,
    ["--quick", *WHOLE],
    ["--exclude", "*/*.inner", "--exclude", "fill_*/*1*", *WHOLE],
    ["--shard", "2/2", *WHOLE],
    ["sub_*e/plain.*", "sub_fill/use_host_ptr.*", "--exclude", "sub_[!wfm]*", "--exclude", "sub_*_*"],
    ["sub_fill/plain.inner"],
]
# They fail the same cases in different classes, and some of them only a part of a test's cases.
FILL_FAULTS = ["fill:lost", "fill:sub_origin_dropped", "fill:crash", "fill:exact_fit_refused", ""]


def board(*arguments):
    return run(*arguments, command=[ROOT / "tools/board"])


def passed_cases(out):
    found = set()
    for block in out.split("# run: ")[1:]:
        names = " ".join(re.findall(r"^# passed: (.*)", block, re.MULTILINE)).split()
        found |= {f"{block.split()[0]}/{name}" for name in names}
    return found


def judged_findings(out):
    """Whether each finding is known, by its case and class."""
    judged, is_known = {}, False
    for key, text in re.findall(r"^# (cause|finding): (.*)", out, re.MULTILINE):
        if key == "cause":
            is_known = text.endswith(" known")
        else:
            judged[tuple(text.split()[:2])] = is_known
    return judged


def cut_and_resumed(rng, journal, switches, *arguments):
    """A run whose machine may have died at any line. Asserts that only cases which ran are listed as passed."""
    trace = journal.with_suffix(".trace")
    done = run_quick(switches, "--output", journal, "--trace", trace, *arguments)
    ran = set(re.findall(r"^case (\S+)", trace.read_text(), re.MULTILINE))
    truly_passed = passed_cases(done.out)
    assert truly_passed <= ran - set(done.findings)
    if rng.random() < 0.6:
        lines = journal.read_text().splitlines(keepends=True)
        journal.write_text("".join(lines[: rng.randrange(len(lines))]))
        done = run_quick(switches, "--output", journal, "--resume", *arguments)
        assert passed_cases(done.out) <= truly_passed
    return done


@pytest.mark.parametrize("seed", range(12))
def test_case_that_did_not_run_never_counts_as_passed_or_known(tmp_path, seed):
    rng = random.Random(seed)
    old_fault, new_fault = rng.choice(FILL_FAULTS[:-1]), rng.choice(FILL_FAULTS)
    known = tmp_path / "known.csv"
    keep_going = rng.choice([[], ["--keep-going"]])

    # Two partial runs on one driver make the baseline.
    first, second = (tmp_path / f"{name}.tap" for name in ("first", "second"))
    runs = [cut_and_resumed(rng, path, old_fault, *keep_going, *rng.choice(SELECTIONS)) for path in (first, second)]
    known.write_text(board("baseline", first).out)
    assert board("baseline", second, "--update", known).code == 0
    seen = {finding for done in runs for finding in judged_findings(done.out)}
    story = f"{old_fault} then {new_fault}, with\n{known.read_text()}"
    # That driver fails the same cases every time, so nothing is a flake, and nothing has been fixed.
    assert not re.search(r"(?<!outside_cases),Flake", known.read_text()), story
    in_cases = {finding for finding in seen if not finding[0].endswith("/outside_cases")}
    full = judged_findings(run_quick(old_fault, "--keep-going", "--expect", known, *WHOLE).out)
    assert {finding for finding, is_known in full.items() if is_known} == in_cases, story

    # With another driver, exactly the findings that those runs had are known.
    later = cut_and_resumed(rng, tmp_path / "later.tap", new_fault, "--expect", known, *rng.choice(SELECTIONS))
    judged = judged_findings(later.out)
    assert {finding for finding, is_known in judged.items() if is_known} <= seen, story
    assert later.code == 1 or all(judged.values()), story
