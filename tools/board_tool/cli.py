"""The command line."""

from __future__ import annotations

import argparse
import os
import re
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

from .boards import read_boards
from .capture import read_runs
from .job import Job
from .junit import junit
from .page import page
from .serial_console import SerialConsole
from .ssh import Ssh
from .status import BAD_USAGE, NOT_WHOLE, NOTHING_FAILED, BadInput, CannotRun, say
from .watch import Link, Reboots, watch

SSH_OPTIONS = {"-p": "PORT", "-i": "IDENTITY", "-l": "USER", "-F": "CONFIG", "-J": "JUMP_HOST", "-o": "OPTION"}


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
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    ssh = command("ssh", "copy the program over SSH, run it and print its TAP")
    ssh.set_defaults(act=run_over_ssh)
    add_job_options(ssh, "HOST", "as for ssh, such as root@board")
    for flag, value in SSH_OPTIONS.items():
        ssh.add_argument(flag, metavar=value, action="append", default=[], help="passed to ssh")

    serial = command("serial", "upload the program over a serial console, run it and print its TAP")
    serial.set_defaults(act=run_over_serial)
    add_job_options(serial, "PORT", "a device such as /dev/ttyUSB0, or socket://HOST:PORT")
    serial.add_argument("--baud", type=positive, default=115200, help="(115200)")
    serial.add_argument("--login", metavar="USER", help="answer a login prompt; the password is $BOARD_PASSWORD")
    serial.add_argument("--capture", metavar="FILE", help="save all that the console prints")

    log = command("log", "turn a console capture into clean TAP")
    log.set_defaults(act=clean_log)
    log.add_argument("file", metavar="FILE", help="the capture, or - for stdin")
    log.add_argument(
        "--run", metavar="N", type=positive, help="take only the Nth run (default: print the last, judge all)"
    )

    report = command("report", "write one HTML page or JUnit XML")
    report.set_defaults(act=write_report)
    report.add_argument("files", metavar="FILE", nargs="+", help="TAP or a capture; its name is the board's")
    report.add_argument("-o", "--output", metavar="FILE", help="(default: stdout)")
    report.add_argument("--format", choices=("html", "junit"), help="(default: junit if --output ends in .xml)")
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


def run_job(link: Link, options: argparse.Namespace) -> int:
    paths = [Path(name) for name in (options.program, *options.copy)]
    files = {path.name: path.read_bytes() for path in paths}
    if len(files) < len(paths):
        raise BadInput("two of the files to copy have the same name")
    if options.copy and not options.dir:
        raise BadInput("--copy needs --dir, the folder in which the program will find the file")
    if options.reset and not options.reboots:
        raise BadInput("--reset needs --reboots N")
    if options.reboots and "--resume" not in options.arguments:
        raise BadInput("--reboots needs --output FILE --resume among the program's arguments")
    folder = options.dir and os.path.join(".", options.dir)
    job = Job(files, options.arguments, dict(options.env), folder)
    return watch(link, job, Reboots(options.reboots, options.reset, options.wait))


def run_over_ssh(options: argparse.Namespace) -> int:
    passed = [word for flag in SSH_OPTIONS for value in getattr(options, flag[1]) for word in (flag, value)]
    return run_job(Ssh(options.target, passed, options.silence).lines, options)


def run_over_serial(options: argparse.Namespace) -> int:
    with ExitStack() as files:
        capture = files.enter_context(open(options.capture, "wb", buffering=0)) if options.capture else None
        console = SerialConsole(options.target, options.baud, options.login, options.silence, capture)
        status = run_job(console.lines, options)
    return status


def clean_log(options: argparse.Namespace) -> int:
    runs = read_runs(options.file)
    if options.run:
        if options.run > len(runs):
            raise BadInput(f"--run {options.run}: the last run in '{options.file}' is number {len(runs)}")
        runs = [runs[options.run - 1]]
    print(*runs[-1].tap(), sep="\n")
    if len(runs) > 1:
        for number, run in enumerate(runs, 1):
            say(f"run {number}: {run.problem or run.totals()}")
        say(f"printed run {len(runs)}, and the exit status is for all; choose one with --run N")
    elif runs[0].problem:
        say(runs[0].problem)
    return max(run.exit_status() for run in runs)


def write_report(options: argparse.Namespace) -> int:
    boards = read_boards(options.files)
    as_junit = options.format == "junit" if options.format else (options.output or "").lower().endswith(".xml")
    text = junit(boards) if as_junit else page(boards)
    if not options.output:
        sys.stdout.write(text)
    elif Path(options.output).resolve() in (Path(name).resolve() for name in options.files):
        raise BadInput(f"--output would overwrite the results in '{options.output}'")
    else:
        Path(options.output).write_text(text, encoding="utf-8")
    return NOTHING_FAILED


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
