"""The commands that run the program on a board."""

from __future__ import annotations

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import ExitStack
from pathlib import Path

from .command import Command, positive
from .files import protect, save
from .job import Job
from .serial_console import SerialConsole
from .ssh import Ssh
from .status import BAD_USAGE, BadInput, say
from .watch import Link, Reboots, watch

SSH_OPTIONS = {"-p": "PORT", "-i": "IDENTITY", "-l": "USER", "-F": "CONFIG", "-J": "JUMP_HOST", "-o": "OPTION"}


def seconds(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 2 <= float(text) <= 1e6:
        raise ArgumentTypeError(f"'{text}' is not a number of seconds from 2 to 1000000")
    return float(text)


def setting(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)=(.*)", text, re.DOTALL)):
        raise ArgumentTypeError(f"'{text}' is not NAME=VALUE")
    return match[1], match[2]


def add_job_options(parser: ArgumentParser, target: str, meaning: str) -> None:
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


def add_ssh_options(parser: ArgumentParser) -> None:
    add_job_options(parser, "HOST", "as for ssh, such as root@board")
    for flag, value in SSH_OPTIONS.items():
        parser.add_argument(flag, metavar=value, action="append", default=[], help="passed to ssh")


def add_serial_options(parser: ArgumentParser) -> None:
    add_job_options(parser, "PORT", "a device such as /dev/ttyUSB0, or socket://HOST:PORT")
    parser.add_argument("--baud", type=positive, default=115200, help="(115200)")
    parser.add_argument("--login", metavar="USER", help="answer a login prompt; the password is $BOARD_PASSWORD")
    parser.add_argument("--capture", metavar="FILE", help="save all that the console prints")


def make_job(options: Namespace, inputs: list[str], capture: str | None = None) -> Job:
    paths = [Path(name) for name in (options.program, *options.copy)]
    files = {path.name: path.read_bytes() for path in paths}
    if len(files) < len(paths):
        raise BadInput("two of the files to copy have the same name")
    if any(name.startswith((".run", ".piece", ".probe", ".stderr")) for name in files):
        raise BadInput("the names .run, .piece, .probe and .stderr are taken on the board; rename the file")
    if options.copy and not options.dir:
        raise BadInput("--copy needs --dir, the folder in which the program will find the file")
    if options.reset and not options.reboots:
        raise BadInput("--reset needs --reboots N")
    if options.reboots and "--resume" not in options.arguments:
        raise BadInput("--reboots needs --output FILE --resume among the program's arguments")
    if any(os.path.basename(name) in ("", ".", "..") for name in options.fetch):
        raise BadInput("--fetch needs the name of a file, not of a folder")
    outputs = [("--capture", capture), *(("--fetch", os.path.basename(name)) for name in options.fetch)]
    protect([*map(str, paths), *inputs], outputs)
    return Job(
        files, options.arguments, dict(options.env), options.dir and os.path.join(".", options.dir), options.fetch
    )


def run_job(link: Link, job: Job, options: Namespace) -> int:
    status = watch(link, job, Reboots(options.reboots, options.reset, options.wait))
    for name in job.wanted:
        content = job.fetched.get(name, "the board did not get that far")
        if isinstance(content, bytes):
            save(os.path.basename(name), content)
        else:
            say(f"cannot fetch '{name}': {content}")
            status = max(status, BAD_USAGE)
    return status


def run_over_ssh(options: Namespace) -> int:
    passed = [word for flag in SSH_OPTIONS for value in getattr(options, flag[1]) for word in (flag, value)]
    job = make_job(options, [*options.i, *options.F])
    return run_job(Ssh(options.target, passed, options.silence).lines, job, options)


def run_over_serial(options: Namespace) -> int:
    job = make_job(options, [options.target], options.capture)
    with ExitStack() as files:
        capture = files.enter_context(open(options.capture, "wb", buffering=0)) if options.capture else None
        console = SerialConsole(options.target, options.baud, options.login, options.silence, capture)
        status = run_job(console.lines, job, options)
    return status


BOARD_COMMANDS = (
    Command(
        "ssh", "copy the program over SSH, run it and print its TAP", add_ssh_options, run_over_ssh, program_position=2
    ),
    Command(
        "serial",
        "upload the program over a serial console, run it and print its TAP",
        add_serial_options,
        run_over_serial,
        program_position=2,
    ),
)
