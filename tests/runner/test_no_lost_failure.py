"""A property, over seeded options, expectations, faults, signals, full disks and resumes.

Once a run has seen a failure that no expectation covers, no later step exits with 0 or drops it. And a test
fails only for a cause that some step has shown.
"""

import fnmatch
import random
import resource
import signal

import pytest
from support.quick_driver import Running

TESTS = ["fill_pattern_4/size_1*", "sub_write/*.inner", "sub_fill", "sub_migrate/plain.*", "image_2d_copy"]
LISTED = ["fill_pattern_4", "sub_write", "sub_fill", "sub_migrate", "image_2d_copy"]
LISTED += ["sub_fill/plain.*", "sub_fill/use_host_ptr.inner", "sub_write/*", "sub_migrate/plain.inner"]
FAULTS = ["fill:lost", "fill:crash", "fill:exit", "migrate:abort", "write:one_short", "map:corrupts"]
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
    switches = ",".join({fault.split(":")[0]: fault for fault in rng.sample(FAULTS, rng.choice([0, 0, 1, 2]))}.values())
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
        assert done.out == journal.read_text() and done.code == (1 if done.named("fail") else 0), done.out
        assert seen <= set(done.named("fail")) <= seen | doubtful, f"{arguments} {expected}\n{done.out}"
