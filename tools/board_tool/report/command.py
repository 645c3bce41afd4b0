"""The options of `report`, and where its output goes."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from ..command import Command
from ..files import protect, save
from ..status import NOTHING_FAILED
from .junit import junit
from .page import page
from .runs import read_named_runs


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="TAP or a capture; its name becomes the run's")
    parser.add_argument("-o", "--output", metavar="FILE", help="(default: stdout)")
    parser.add_argument("--format", choices=("html", "junit"), help="(default: junit if --output ends in .xml)")


def write_report(options: Namespace) -> int:
    protect(options.files, [("--output", options.output or None)])
    runs = read_named_runs(options.files)
    as_junit = options.format == "junit" if options.format else (options.output or "").lower().endswith(".xml")
    text = junit(runs) if as_junit else page(runs)
    if options.output:
        save(options.output, text.encode())
    else:
        sys.stdout.write(text)
    return NOTHING_FAILED


REPORT = Command("report", "write one HTML page or JUnit XML", add_options, write_report)
