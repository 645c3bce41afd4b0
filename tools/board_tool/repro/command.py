"""The options of `repro`, and where its output goes."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from ..command import Command
from ..files import protect, save
from ..status import NOTHING_FAILED, counted, say
from . import reproducer
from .trace import choose_failure


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="TRACE", help="from clmemtest --trace, or - for stdin")
    parser.add_argument("-o", "--output", metavar="FILE", help="(default: stdout)")
    parser.add_argument("--case", metavar="GLOB", help="TEST or TEST/CASE (default: the first of the worst class)")
    parser.add_argument("--whole", action="store_true", help="keep all calls and checks of the case")
    parser.add_argument("--board-died", action="store_true", help="take the end of a cut trace as a crash")


def write_reproducer(options: Namespace) -> int:
    protect([options.file], [("--output", options.output or None)])
    failure, others = choose_failure(options.file, options.case, options.board_died)
    text = reproducer(failure, options.file, options.whole)
    if options.output:
        save(options.output, text.encode())
    else:
        sys.stdout.write(text)
    more = f"; {counted(others, 'other case')} failed too, see --case" * (others != 0)
    say(f"{failure.case}: {failure.kind}, {counted(text.count(chr(10)), 'line')}{more}")
    return NOTHING_FAILED


REPRO = Command("repro", "turn a trace into a C program that shows one failure", add_options, write_reproducer)
