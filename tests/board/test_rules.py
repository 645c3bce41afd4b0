"""The table of rules, against the program's own list."""

import re

from support.program import ROOT

TABLE = (ROOT / "tools/board_tool/rules.txt").read_text()
ROWS = [[field.strip() for field in line.split("|", 3)] for line in TABLE.splitlines() if line and line[0] != "#"]


def test_the_table_has_the_programs_rules_under_their_classes():
    listed = re.findall(r"^  X\((\w+), (\w+)\)", (ROOT / "src/harness/core/rules.hpp").read_text(), re.MULTILINE)
    groups = re.findall(r"^# (\w+)\n((?:[a-z].*\n)+)", TABLE, re.MULTILINE)
    tabled = [(kind, line.split()[0]) for kind, lines in groups for line in lines.splitlines()]
    assert len(listed) > 50 and len(tabled) == len(ROWS)
    assert sorted(tabled) == sorted((kind, name.replace("_", "-")) for kind, name in listed)


def test_each_rule_has_a_source_and_a_meaning():
    for name, since, section, meaning in ROWS:
        assert re.fullmatch(r"policy|[123]\.\d|cl_\w+( \d+\.\d+\.\d+)?", since), name
        assert bool(section) == (since != "policy"), name
        assert meaning.endswith("."), name
