"""A property, over seeded options, expectations, faults, signals, full disks and resumes.

Once a run has seen a failure that no expectation covers, no later step exits with 0 or drops it. And a test
fails only for a cause that some step has shown.
"""

import random
import resource
import signal

import pytest
from quick_driver import Running

TESTS = ["fill_pattern_4", "sub_write", "sub_fill", "sub_migrate", "image_2d_copy"]
FAULTS = ["fill:lost", "fill:crash", "fill:exit", "migrate:abort", "write:one_short"]
STATUSES = ["Pass", "Fail", "Crash", "Timeout", "Flake", "Skip"]
OPTIONS = [["--lava"], ["--isolate"], ["--fail-fast"], ["--repeat", "2"], ["--require", "image_*"]]
ENDINGS = {"fail": "Fail", "crash": "Crash", "timeout": "Timeout"}


def uncovered(out, expected):
    """The tests in which the output shows a failure that is not the listed one."""
    found, test = set(), None
    for line in out.splitlines():
        key, _, text = line.removeprefix("# ").partition(": ")
        if key in ("run", "cut", "bad"):
            test = text
        never_known = text.startswith(("unexpected pass", "--require", "this test had failed"))
        if key in ENDINGS and (never_known or expected.get(test) not in (ENDINGS[key], "Flake")):
            found.add(test)
    return found


def step(rng, arguments, last):
    """Runs until the end or some mishap."""
    mishap = None if last else rng.choice([signal.SIGTERM, signal.SIGINT, signal.SIGKILL, "full disk"])
    room = rng.randrange(400, 4000) if mishap == "full disk" else resource.RLIM_INFINITY
    switches = ",".join(rng.sample(FAULTS, rng.choice([0, 0, 1, 2])))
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
        expected = {name: rng.choice(STATUSES) for name in rng.sample(TESTS, rng.randrange(4))}
        arguments = ["--output", journal, "--resume", *TESTS]
        for option in rng.sample(OPTIONS, rng.randrange(3)):
            arguments += option
        for i, (name, status) in enumerate(expected.items()):
            (tmp_path / f"{i}.csv").write_text(f"{name},{status}\n")
            arguments += ["--expect", tmp_path / f"{i}.csv"]

        seen = set()
        for left in reversed(range(rng.randrange(2, 5))):
            done = step(rng, arguments, last=left == 0)
            seen |= uncovered(done.out, expected)
            assert done.code != 2 and (done.code != 0 or not seen), f"{arguments}\n{done.out}"
        assert done.out == journal.read_text() and done.code == (1 if seen else 0), f"{arguments}\n{done.out}"
        assert set(done.named("fail")) == seen, f"{arguments}\n{done.out}"
