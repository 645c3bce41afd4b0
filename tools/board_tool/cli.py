"""The command line."""

from __future__ import annotations

import argparse
import os
import re
import signal
import sys
from typing import NoReturn

from . import commands
from .commands import SSH_OPTIONS
from .status import BAD_USAGE, NOT_WHOLE, BadInput, CannotRun, say


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}; see {self.prog} --help")


def seconds(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 2 <= float(text) <= 1e6:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds from 2 to 1000000")
    return float(text)


def positive(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,8}", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def percentage(text: str) -> float:
    if not (match := re.fullmatch(r"(\d{0,9}\.?\d{1,9})%?", text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not a percentage, such as 20")
    return float(match[1])


def setting(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)=(.*)", text, re.DOTALL)):
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=VALUE")
    return match[1], match[2]


def add_job_options(parser: argparse.ArgumentParser, target: str, meaning: str) -> None:
    parser.usage = f"%(prog)s [OPTION]... {target} PROGRAM [ARGUMENT]..."
    add = parser.add_argument
    add("target", metavar=target, help=meaning)
    add("program", metavar="PROGRAM", help="clmemtest, built for the board; all that follows goes to it unchanged")
    add("--dir", help="keep the files in this folder of the board, and run there (default: leave nothing behind)")
    add("--copy", metavar="FILE", action="append", default=[], help="put this file in --dir too")
    add(
        "--fetch", metavar="FILE", action="append", default=[], help="afterwards, bring this file to the current folder"
    )
    add("--env", metavar="NAME=VALUE", type=setting, action="append", default=[], help="set this for the program")
    add("--silence", metavar="SECONDS", type=seconds, default=60, help="a board silent for so long is dead (60)")
    add("--reboots", metavar="N", type=positive, default=0, help="go on after the board has died, up to N times")
    add("--reset", metavar="COMMAND", help="with --reboots: run this here to restart a dead board")
    add("--wait", metavar="SECONDS", type=seconds, default=300, help="with --reboots: how long a boot may take (300)")


def make_parser() -> Parser:
    parser = Parser(
        prog="board",
        description="Run clmemtest on a board, and read what it printed.",
        epilog="Exit status: 0 whole and nothing failed, 1 a test failed, 2 bad usage, 3 not whole or could not run.",
    )
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return choices.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    ssh = command("ssh", "copy the program over SSH, run it and print its TAP")
    ssh.set_defaults(act=commands.run_over_ssh)
    add_job_options(ssh, "HOST", "as for ssh, such as root@board")
    for flag, value in SSH_OPTIONS.items():
        ssh.add_argument(flag, metavar=value, action="append", default=[], help="passed to ssh")

    serial = command("serial", "upload the program over a serial console, run it and print its TAP")
    serial.set_defaults(act=commands.run_over_serial)
    add_job_options(serial, "PORT", "a device such as /dev/ttyUSB0, or socket://HOST:PORT")
    serial.add_argument("--baud", type=positive, default=115200, help="(115200)")
    serial.add_argument("--login", metavar="USER", help="answer a login prompt; the password is $BOARD_PASSWORD")
    serial.add_argument("--capture", metavar="FILE", help="save all that the console prints")

    log = command("log", "turn a console capture into clean TAP")
    log.set_defaults(act=commands.clean_log)
    log.add_argument("file", metavar="FILE", help="the capture, or - for stdin")
    log.add_argument(
        "--run", metavar="N", type=positive, help="take only the Nth run (default: print the last, judge all)"
    )

    report = command("report", "write one HTML page or JUnit XML")
    report.set_defaults(act=commands.write_report)
    report.add_argument("files", metavar="FILE", nargs="+", help="TAP or a capture; its name is the board's")
    report.add_argument("-o", "--output", metavar="FILE", help="(default: stdout)")
    report.add_argument("--format", choices=("html", "junit"), help="(default: junit if --output ends in .xml)")

    baseline = command("baseline", "write the failures of some runs as a file for --expect")
    baseline.set_defaults(act=commands.write_baseline)
    baseline.add_argument("files", metavar="RUN", nargs="+", help="TAP or a capture; what varies between runs is Flake")
    baseline.add_argument("--update", metavar="FILE", help="bring this file up to date (default: print a new one)")

    compare = command(
        "compare", "list new findings, lost tests, slowdowns and fixes; exit 1 if there are any but fixes"
    )
    compare.set_defaults(act=commands.compare_runs)
    compare.add_argument("old", metavar="OLD", help="TAP or a capture")
    compare.add_argument("new", metavar="NEW", help="the same")
    compare.add_argument(
        "--slower", metavar="PERCENT", type=percentage, default=20, help="let a measurement take so much longer (20)"
    )

    repro = command("repro", "turn a trace into a C program that shows one failure")
    repro.set_defaults(act=commands.write_reproducer)
    repro.add_argument("file", metavar="TRACE", help="from clmemtest --trace, or - for stdin")
    repro.add_argument("-o", "--output", metavar="FILE", help="(default: stdout)")
    repro.add_argument("--case", metavar="GLOB", help="TEST or TEST/CASE (default: the first of the worst class)")
    repro.add_argument("--whole", action="store_true", help="keep all calls and checks of the case")
    repro.add_argument("--board-died", action="store_true", help="take the end of a cut trace as a crash")
    return parser


def split_after_program(words: list[str]) -> tuple[list[str], list[str]]:
    """Argparse must not see the program's arguments: it would drop a `--`, and act on some."""
    at, positionals = 1, 0
    while words[:1] in (["ssh"], ["serial"]) and at < len(words):
        word = words[at]
        at += 2 if re.fullmatch(r"-[^-h]|--(?!help)[^=]+", word) else 1
        positionals += not word.startswith("-")
        if positionals == 2:
            return words[:at], words[at:]
    return words, []


def main(words: list[str]) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the program on the board is stopped too
    sys.stdout = open(1, "w", encoding="utf-8", errors="replace", buffering=1, closefd=False)  # noqa: SIM115
    try:
        ours, arguments = split_after_program(words)
        options = make_parser().parse_args(ours, argparse.Namespace(arguments=arguments))
        status: int = options.act(options)
        return status
    except BadInput as error:
        say(str(error))
        return BAD_USAGE
    except CannotRun as error:
        say(str(error))
        return NOT_WHOLE
    except BrokenPipeError:
        os._exit(NOT_WHOLE)  # a normal exit would flush stdout again
    except OSError as error:
        say(f"'{error.filename}': {error.strerror}" if error.filename else str(error))
        return BAD_USAGE
    except KeyboardInterrupt:
        say("interrupted")
        return 128 + signal.SIGINT
