"""The host tool's reader of expectation files, on the inputs that the program's reader is tested with too."""

import json
from pathlib import Path

import pytest
from board_tool.baseline.expectations import FAMILIES, Expectations, Status, parse
from board_tool.status import BadInput
from support.program import listed_tests

INPUTS = json.loads(Path(__file__).with_name("expectation_inputs.json").read_text())


def entries_in(text):
    return [line.entry for line in parse(text.encode(), "known") if line.entry]


@pytest.mark.parametrize("row", [row for row in INPUTS if "entries" in row], ids=lambda row: row["why"])
def test_a_good_file_is_read_and_can_be_rewritten(row):
    found = [[entry.name, entry.status.word, entry.status.kind or None] for entry in entries_in(row["text"])]
    assert found == row["entries"]
    lines, status = parse(row["text"].encode(), "known"), Status("Flake", "leak")
    assert "".join(line.text for line in lines) == row["text"]
    rewritten = "".join((line.with_status(status) if line.entry else line).text for line in lines)
    assert [(entry.name, entry.status) for entry in entries_in(rewritten)] == [(name, status) for name, *_ in found]


@pytest.mark.parametrize("row", [row for row in INPUTS if "error_line" in row], ids=lambda row: row["why"])
def test_a_bad_line_is_named(row):
    with pytest.raises(BadInput, match=f"^known:{row['error_line']}: "):
        entries_in(row["text"])


@pytest.mark.parametrize(("content", "cause"), [("a,Fail".encode("utf-16"), "UTF-16"), (b"\n" * (2**20 + 1), "1 MiB")])
def test_a_file_that_the_program_refuses_is_refused(content, cause):
    with pytest.raises(BadInput, match=cause):
        parse(content, "known")


def test_the_families_are_those_of_the_program():
    assert set(FAMILIES.split()) == {name.split("_")[0] for name in listed_tests()}


@pytest.mark.parametrize(
    ("text", "case", "statuses"),
    [
        ("sub_fill/*,Crash\nsub_fill,Fail", "x", ["Crash"]),
        ("sub_fill/x,Crash\nsub_*/x,Fail", "x", ["Crash"]),
        ("sub_fill,Crash\nsub_*,Fail", "x", ["Crash"]),
        ("sub_*,Crash\n*_fill,Fail", "x", ["Fail"]),
        ("sub_fill/x,Fail(data)\nsub_fill/x,Crash(crash)", "x", ["Crash(crash)", "Fail(data)"]),
        ("sub_fill/x,Fail(data)\nsub_fill/x,Pass", "x", ["Pass"]),
        ("sub_fill/all,Crash", "outside_cases", ["Crash"]),
        ("sub_fill/all,Crash\nsub_fill/[^x],Fail\nfault:fill,Fail", "x", []),
    ],
)
def test_which_lines_decide(text, case, statuses):
    assert [str(entry.status) for entry in Expectations(entries_in(text)).deciding("sub_fill", case)] == statuses
