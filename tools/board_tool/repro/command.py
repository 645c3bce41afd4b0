"""`repro`: a C program from a trace alone, for a board that is out of reach. Nothing is run, so nothing is reduced."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from ..command import Command, positive
from ..files import protect, save
from ..status import NOTHING_FAILED, BadInput, CannotRun, counted, say
from .definitions import source_for
from .failing import Program, program_of, with_checks
from .program import c_file
from .steps import NoProgram
from .trace import Failure, choose_failure


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="TRACE", help="from clmemtest --trace, or - for stdin")
    add("-o", "--output", metavar="FILE", help="(default: stdout)")
    add("--case", metavar="GLOB", help="TEST or TEST/CASE (default: the first of the worst class)")
    add("--whole", action="store_true", help="keep the checks that passed, and all kernels")
    add("--earlier", action="store_true", help="put the cases before it in front, for a fault that needs them")
    add("--rounds", metavar="N", type=positive, help="repeat the case N times, for a race")
    add("--board-died", action="store_true", help="take the end of a cut trace as a crash")


def with_used_kernels(program: Program) -> Program:
    """A build that fails keeps all of its source."""
    steps = []
    for step in program.steps:
        if step.source:
            users = [other for other in program.steps if other.uses[:1] == step.makes]
            kernels = {user.arguments[1].strip('"') for user in users if user.verb == "clCreateKernel"}
            if kernels and not any(user.fails and user.verb == "clBuildProgram" for user in users):
                step = replace(step, source=source_for(step.source, kernels))
        steps.append(step)
    return replace(program, steps=steps)


def reproducer(failure: Failure, name: str, whole: bool = False, earlier: bool = False, rounds: int = 0) -> str:
    try:
        program = program_of(failure, name, earlier)
        if not whole:
            # In a race any comparison may be the one that fails.
            races = (rounds > 1 or failure.passed) and failure.kind == "data"
            program = with_used_kernels(with_checks(program, {"compare", "tally"} if races else set()))
        return c_file(replace(program, rounds=rounds or program.rounds))
    except NoProgram as why:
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
    failure = failures[-1] if options.whole and failures[0].passed else failures[0]
    text = reproducer(failure, name, options.whole, options.earlier, options.rounds or 0)
    if options.output:
        save(options.output, text.encode())
    else:
        sys.stdout.write(text)
    more = f"; {counted(len(cases) - 1, 'other case')} failed too, see --case" * (len(cases) > 1)
    say(f"{failure.case}: {failure.kind}, {counted(text.count(chr(10)), 'line')}{more}")
    if failure.passed:
        say("this is the shrunk sequence in a loop, since it passed when it was traced; --whole takes the first one")
    return NOTHING_FAILED


REPRO = Command("repro", "turn a trace into a C program that shows one failure", add_options, write_reproducer)
