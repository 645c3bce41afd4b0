"""Writes the text to paste into a driver's bug tracker."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass

from ..repro.reproducer import Reproducer
from ..results.diagnosis import Fault
from ..rules import explain
from ..status import counted
from .proof import Proof, RunSeries
from .reducer import Outcome

WIDTH, INDENT = 100, 14
MOST_OUTPUT_LINES = 6


@dataclass
class Report:
    proof: Proof
    file_name: str
    fault: Fault | None  # only if the case came from a result file
    backtrace: list[str]
    other_driver: tuple[str, RunSeries] | None  # the second driver's name, and the runs on it


def printable(text: str) -> str:
    """A driver's text, changed so that it can neither move a terminal's cursor nor end a code block of Markdown."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).replace("```", "'''")


def needed_calls_and_flags(reproducer: Reproducer) -> str:
    """Lists the calls, flags, threads and rounds that the reduction could not remove."""
    steps = reproducer.steps
    calls = [
        "a kernel" if step.by_kernel else step.operation
        for step in steps
        if step.is_call and not step.operation.startswith(("clCreateContext", "clCreateCommandQueue"))
        if not re.match(r"cl(SetKernelArg$|Build|Create(Kernel|Program))", step.operation)
    ]
    flags = [flag for step in steps for flag in step.flags if flag.startswith("CL_") and flag != "CL_MEM_READ_WRITE"]
    threads = len({step.thread for step in steps} - {0})
    threads_and_rounds = [counted(threads, "thread")] * (threads != 0) + [f"up to {reproducer.rounds} rounds"] * (
        reproducer.rounds > 1
    )
    return ", ".join(dict.fromkeys([*calls, *flags, *threads_and_rounds]))


def describe_outcomes(series: RunSeries) -> str:
    """The outcomes in words, such as "failed in 9, passed in 1 of 10 runs"."""
    words = {Outcome.FAILS: "failed", Outcome.PASSES: "passed", Outcome.CANNOT_TELL: "could not tell"}
    counts = [f"{word} in {series.outcomes[outcome]}" for outcome, word in words.items() if series.outcomes[outcome]]
    return f"{', '.join(counts)} of {counted(series.runs, 'run')}"


def tracker_text(report: Report) -> str:
    proof, fault = report.proof, report.fault
    failure, header = proof.reproducer.failure, proof.reproducer.failure.header
    output = proof.series.outputs[Outcome.FAILS].output.strip().splitlines()[-MOST_OUTPUT_LINES:]
    passes = fault.nearest_pass if fault and fault.passes_when else "; ".join(proof.passes_when)
    rows = {
        "Fault": f"{failure.kind}, in {failure.case} of clmemtest {header.get('clmemtest', '?')}",
        "Driver": f"{header.get('platform', '?')} {header.get('driver', '?')}",
        "Device": header.get("device", "?"),
        "System": header.get("kernel", "?"),
        "Fails when": fault.condition if fault and fault.fails_when else needed_calls_and_flags(proof.reproducer),
        "Passes when": passes or "unknown",
        "Rule": f"{failure.rule}: {explain(failure.rule)}",
        "Program": f"cc {report.file_name} -lOpenCL -lpthread && ./a.out",
        "Result": describe_outcomes(proof.series),
    }
    if report.other_driver:
        name, series = report.other_driver
        rows["Other driver"] = f"{describe_outcomes(series)}, on {name}"
    wrapper = textwrap.TextWrapper(
        WIDTH, subsequent_indent=" " * INDENT, break_on_hyphens=False, break_long_words=False
    )
    lines = [line for key, text in rows.items() for line in wrapper.wrap(f"{key + ':':{INDENT}}{printable(text)}")]
    for title, block in (("Output", output), ("Backtrace", report.backtrace)):
        lines += ["", f"{title}:", *(f"    {printable(line)}" for line in block)] if block else []
    return "\n".join([*lines, ""])
