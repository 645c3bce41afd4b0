"""Result files made to order, and the host tool called in this process."""

import io
import os
import sys
import zlib
from unittest import mock

from board_tool import cli
from support.program import ROOT, Run

FORMATS = ROOT / "tests/formats"
CRASH = {"kind": "crash", "rule": "legal-call-survives", "status": "Crash"}


def board(*arguments, cwd=".", stdin=""):
    out, err, before = io.StringIO(), io.StringIO(), os.getcwd()
    with mock.patch.multiple(sys, stdout=out, stderr=err, stdin=io.TextIOWrapper(io.BytesIO(stdin.encode()))):
        os.chdir(cwd)
        try:
            code = cli.run([*map(str, arguments)])
        finally:
            os.chdir(before)
    return Run(code, out.getvalue(), err.getvalue())


def on_runs(folder, command, *runs, options=()):
    for number, text in enumerate(runs):
        (folder / f"{number}.tap").write_text(text)
    return board(command, *(f"{number}.tap" for number in range(len(runs))), *options, cwd=folder)


def failed(test, *cases, kind="data", rule="fill-repeats-pattern", status="Fail", known=False):
    """A test for `stream` whose cases failed alike. Only the first has a message."""
    comments = [f"fail: wrong data in {cases[0]}", f"rerun: clmemtest --seed 1 {test}/{cases[0]}"]
    comments.append(f"cause: clEnqueueFillBuffer {status}{' known' * known}")
    comments += [f"finding: {test}/{case} {kind} {rule}" for case in cases]
    return (test, "known" if known else "fail", *comments)


def fault(number, traits, *cases, kind="data", rule="fill-repeats-pattern", known=False, passes="unknown"):
    """The lines of a fault that explains these TEST/CASE."""
    head = f"fault: {number} {kind} {'known' if known else 'new'}; fails when: {traits}; passes when: {passes}"
    explains = (f"explains: {number} {' '.join(cases[at : at + 20])}" for at in range(0, len(cases), 20))
    return [f"{head}; rule: {rule}; cases: {len(cases)}; rerun: {cases[0]}", *explains]


def stream(*tests, version=3, device="Example GPU", options=None, closing=(), verdict=None):
    """The TAP of tests given as (name, status, comment...), in this version of the format."""
    plan = "".join(f"{test[0]} 0 0\n" for test in tests)
    options = options or f"tests={zlib.crc32(plan.encode()):08x}"
    header = [f"clmemtest: 0.{version}.0", f"format: {version}", f"options: {options}", "platform: Example"]
    header += [f"device: {device}", "driver: 4.5; OpenCL 3.0; FULL_PROFILE"]
    lines = ["TAP version 13", f"1..{len(tests)}", *(f"# {line}" for line in header)]
    entries = ""
    for number, (name, status, *comments) in enumerate(tests, 1):
        reason = {"skip": " # SKIP no image support", "known": " # SKIP known failure: Fail"}.get(status, "")
        lines += [f"# run: {name}", *(f"# {comment}" for comment in comments)]
        lines.append(f"{'not ' if status == 'fail' else ''}ok {number} {name}{reason}")
        entries += f"{number} {name} {status.replace('known', 'skip')}\n"
    lines += [f"# {line}" for line in closing]
    lines += [f"# verdict: {verdict}"] if verdict else []
    statuses = [test[1] for test in tests]
    totals = " ".join(f"{status}={statuses.count(status)}" for status in ("pass", "fail", "skip", "known"))
    return "\n".join([*lines, f"# end: {totals} checksum={zlib.crc32(entries.encode()):08x}", ""])


def quiet(tap):
    """What --quiet prints of a stream."""
    header, _, rest = tap.partition("# run: ")
    keys = ("ok ", "not ok ", "# fault:", "# feature:", "# summary:", "# verdict:", "# end:", "# resumed:")
    kept = (line for line in rest.splitlines(keepends=True) if line.startswith(keys))
    return "".join([header, "# quiet: only results\n", *kept])


def entries(text):
    return sorted(line for line in text.splitlines() if line and not line.startswith("#"))
