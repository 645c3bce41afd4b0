"""A planted fault: the faulty driver's switches, the tests that all must fail, and what their failure must say."""

from dataclasses import dataclass

from support.program import run_faulty

WRONG = r"wrong data in .* first at offset \d+.*: expected 0x\w\w, got 0x\w\w; \d+ of \d+ bytes differ; bad bits"
EARLY = "was over before what it had to wait for"
ACCEPTED = r"returned CL_SUCCESS \(0\), not CL_"
REFUSED_WITH_ROOM = r"CL_OUT_OF_RESOURCES(?s:.*)finding: \S+ refusal"
LEAKS = "leaks: it was released"
# A mistake may just as well produce arguments that the real driver refuses, or overrun the host's memory.
WRONG_OR_REFUSED = f"{WRONG}|returned CL_INVALID_VALUE|wrote outside"


@dataclass
class Fault:
    switches: str
    tests: str
    message: str = WRONG
    options: str = "--max-memory 16M"
    slow_case: str = "*"  # enough to show the fault on the slow board, where all cases would take long

    @property
    def name(self):
        return f"{self.switches}-{self.tests.split()[0]}"

    def run(self, *arguments, more_switches=""):
        """In simulated time, so that every race goes the same way. The speed_ tests need a clock that sees work."""
        clock = "" if self.tests.startswith("speed_") else "simulated_time"
        return run_faulty(f"{self.switches},{clock},{more_switches}", *arguments)


def each(call, mistakes, tests, message=WRONG_OR_REFUSED):
    return [Fault(f"{call}:{mistake}", tests, message) for mistake in mistakes.split()]
