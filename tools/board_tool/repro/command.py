"""The command `repro`, for a board that `bug` cannot connect to.

It writes a reproducer from a trace alone. It runs nothing, so it can neither reduce the reproducer nor confirm it.
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from ..command import Command, positive
from ..files import protect, save
from ..status import NOTHING_FAILED, BadInput, CannotRun, counted, say
from .c_file import c_file
from .definitions import source_of_kernels
from .reproducer import Reproducer, reproducer_of, with_only_checks, with_overwritten_arguments
from .steps import DATA_CHECKS, NoReproducer, created_kernels
from .trace import Failure, choose_failure


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="TRACE", help="from clmemtest --trace, or - for stdin")
    add("-o", "--output", metavar="FILE", help="(default: stdout)")
    add("--case", metavar="GLOB", help="TEST or TEST/CASE (default: the first of the worst class)")
    add("--whole", action="store_true", help="keep the checks that passed and all kernels, and overwrite arguments")
    add("--earlier", action="store_true", help="include the preceding cases, for a fault that needs them")
    add("--rounds", metavar="N", type=positive, help="repeat the case N times, for a race")
    add("--board-died", action="store_true", help="take the end of a truncated trace as a crash")


def with_used_kernels(reproducer: Reproducer) -> Reproducer:
    """Cuts each OpenCL program's source down to the kernels that are used, unless its build is what fails."""
    steps = []
    for step in reproducer.steps:
        if step.source:
            users = [other for other in reproducer.steps if other.uses[:1] == step.creates]
            kernels = created_kernels(reproducer.steps, step)
            if kernels and not any(user.fails and user.operation == "clBuildProgram" for user in users):
                step = replace(step, source=source_of_kernels(step.source, kernels))
        steps.append(step)
    return replace(reproducer, steps=steps)


def reproducer_source(failure: Failure, name: str, whole: bool = False, earlier: bool = False, rounds: int = 0) -> str:
    """The C source of the failure's reproducer. `name` is the trace's file name, and the rest are `repro`'s options."""
    try:
        reproducer = reproducer_of(failure, name, earlier)
        if whole:
            reproducer = with_overwritten_arguments(reproducer)
        else:
            # In a race any comparison may be the one that fails.
            is_race = (rounds > 1 or failure.passed_when_shrunk) and failure.kind == "data"
            reproducer = with_used_kernels(with_only_checks(reproducer, DATA_CHECKS if is_race else ()))
        return c_file(replace(reproducer, rounds=1 if reproducer.measures_growth else rounds or reproducer.rounds))
    except NoReproducer as why:
        raise CannotRun(f"no reproducer for {failure.case}: {why}") from None
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        raise BadInput(f"'{name}' is damaged: a line of {failure.case} has the wrong arguments") from error


def write_reproducer(options: Namespace) -> int:
    name = options.file
    protect([name], [("--output", options.output or None)])
    failures, cases = choose_failure(name, options.case, options.board_died)
    if not cases:
        raise BadInput(f"no case fails in '{name}', so there is nothing to reproduce")
    if not failures:
        raise BadInput(f"no failed case in '{name}' matches '{options.case}'; the first is {cases[0]!r}")
    failure = failures[-1] if options.whole and failures[0].passed_when_shrunk else failures[0]
    text = reproducer_source(failure, name, options.whole, options.earlier, options.rounds or 0)
    if options.output:
        save(options.output, text.encode())
    else:
        sys.stdout.write(text)
    more = f"; {counted(len(cases) - 1, 'other case')} failed too, see --case" * (len(cases) > 1)
    say(f"{failure.case}: {failure.kind}, {counted(text.count(chr(10)), 'line')}{more}")
    if failure.passed_when_shrunk:
        say("this is the shrunk sequence in a loop, since it passed when it was traced; --whole takes the original")
    return NOTHING_FAILED


REPRO = Command("repro", "turn a trace into a C program that shows one failure", add_options, write_reproducer)
