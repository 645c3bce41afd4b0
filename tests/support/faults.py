"""Reading the faults and features that end a run."""

from dataclasses import dataclass


@dataclass
class Found:
    kind: str
    known: bool
    traits: set
    cases: int
    rerun: str


def faults(done):
    found = []
    for line in done.lines("fault"):
        head, *rest = line.split("; ")
        fields = dict(field.split(": ", 1) for field in rest)
        _, kind, age = head.split()
        traits = set(fields["fails when"].split(", "))
        found.append(Found(kind, age == "known", traits, int(fields["cases"]), fields["rerun"]))
    return found


def features(done):
    """The state of each."""
    return dict(line.split(";")[0].split() for line in done.lines("feature"))
