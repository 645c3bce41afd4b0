"""The table of rules in rules.txt: what a finding's rule means, and who says so."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path

POLICY = "policy"


@dataclass(frozen=True)
class Rule:
    name: str
    since: str
    section: str
    meaning: str

    @property
    def source(self) -> str:
        if self.since == POLICY:
            return "clmemtest's policy, not the specification's"
        return f'"{self.section}", since {"OpenCL " * self.since[0].isdigit()}{self.since}'


@cache
def rules() -> dict[str, Rule]:
    lines = Path(__file__).with_name("rules.txt").read_text(encoding="utf-8").splitlines()
    rows = (Rule(*map(str.strip, line.split("|", 3))) for line in lines if line.strip() and not line.startswith("#"))
    return {rule.name: rule for rule in rows}


def explain(name: str) -> str:
    rule = rules().get(name)
    return f"{rule.meaning} ({rule.source}.)" if rule else "This version of the tool does not know the rule."
