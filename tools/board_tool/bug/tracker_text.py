"""The text to paste into a bug tracker."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass

from ..repro.failing import Program
from ..results.diagnosis import Fault
from ..rules import explain
from ..status import counted
from .proof import Proof, Series
from .reducer import Outcome

WIDTH, INDENT = 100, 14
MOST_OUTPUT_LINES = 6


@dataclass
class Report:
    proof: Proof
    file_name: str
    fault: Fault | None  # from a result file
    backtrace: list[str]
    other_driver: tuple[str, Series] | None


def printable(text: str) -> str:
    """A driver's text can neither move a terminal's cursor nor end a block of Markdown."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).replace("```", "'''")


def needed_by(program: Program) -> str:
    """What the reduction could not take away."""
    steps = program.steps
    calls = [
        "a kernel" if step.by_kernel else step.verb
        for step in steps
        if step.is_call and step.verb not in ("clCreateContext", "clCreateCommandQueue")
        if not re.match(r"cl(SetKernelArg$|Build|Create(Kernel|Program))", step.verb)
    ]
    flags = [flag for step in steps for flag in step.flags if flag.startswith("CL_") and flag != "CL_MEM_READ_WRITE"]
    threads = len({step.thread for step in steps} - {0})
    more = [counted(threads, "thread")] * (threads != 0) + [f"up to {program.rounds} rounds"] * (program.rounds > 1)
    return ", ".join(dict.fromkeys([*calls, *flags, *more]))


def outcomes_of(series: Series) -> str:
    words = {Outcome.FAILS: "failed", Outcome.PASSES: "passed", Outcome.CANNOT_TELL: "could not tell"}
    counts = [f"{word} in {series.outcomes[outcome]}" for outcome, word in words.items() if series.outcomes[outcome]]
    return f"{', '.join(counts)} of {counted(series.runs, 'run')}"


def tracker_text(report: Report) -> str:
    proof, fault = report.proof, report.fault
    failure, about = proof.program.failure, proof.program.failure.about
    output = proof.series.outputs[Outcome.FAILS].output.strip().splitlines()[-MOST_OUTPUT_LINES:]
    passes = fault.nearest_pass if fault and fault.passes_when else "; ".join(proof.passes_when)
    rows = {
        "Fault": f"{failure.kind}, in {failure.case} of clmemtest {about.get('clmemtest', '?')}",
        "Driver": f"{about.get('platform', '?')} {about.get('driver', '?')}",
        "Device": about.get("device", "?"),
        "System": about.get("kernel", "?"),
        "Fails when": fault.condition if fault and fault.fails_when else needed_by(proof.program),
        "Passes when": passes or "unknown",
        "Rule": f"{failure.rule}: {explain(failure.rule)}",
        "Program": f"cc {report.file_name} -lOpenCL -lpthread && ./a.out",
        "Result": outcomes_of(proof.series),
    }
    if report.other_driver:
        name, series = report.other_driver
        rows["Other driver"] = f"{outcomes_of(series)}, on {name}"
    wrapper = textwrap.TextWrapper(
        WIDTH, subsequent_indent=" " * INDENT, break_on_hyphens=False, break_long_words=False
    )
    lines = [line for key, text in rows.items() for line in wrapper.wrap(f"{key + ':':{INDENT}}{printable(text)}")]
    for title, block in (("Output", output), ("Backtrace", report.backtrace)):
        lines += ["", f"{title}:", *(f"    {printable(line)}" for line in block)] if block else []
    return "\n".join([*lines, ""])
