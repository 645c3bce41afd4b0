"""The commands ssh, adb and serial, which run the program on a board."""

from __future__ import annotations

import os
import stat
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from ..command import Command, positive
from ..files import protect, save
from ..status import BAD_USAGE, NOTHING_FAILED, TEST_FAILED, BadInput, say
from .adb import Adb
from .job import Job, Transport, folder_word
from .options import add_console_options, add_run_options, seconds
from .serial_console import SerialConsole
from .ssh import ssh_transport
from .watch import Reboots, watch

SSH_OPTIONS = {"-p": "PORT", "-i": "IDENTITY", "-l": "USER", "-F": "CONFIG", "-J": "JUMP_HOST", "-o": "OPTION"}
ADB_SERVER_OPTIONS = {"-H": "HOST", "-P": "PORT"}


def add_job_options(parser: ArgumentParser, target: str = "", meaning: str = "") -> None:
    parser.usage = " ".join(filter(None, ["%(prog)s [OPTION]...", target, "PROGRAM [ARGUMENT]..."]))
    add = parser.add_argument
    if target:
        add("target", metavar=target, help=meaning)
    add("program", metavar="PROGRAM", help="clmemtest, built for the board; all that follows goes to it unchanged")
    add_run_options(parser)
    add("--copy", metavar="FILE", action="append", default=[], help="put this file in --dir too")
    add(
        "--fetch", metavar="FILE", action="append", default=[], help="afterwards, bring this file to the current folder"
    )
    add("--reboots", metavar="N", type=positive, default=0, help="go on after the board has died, up to N times")
    add("--reset", metavar="COMMAND", help="with --reboots: run this here to restart a dead board")
    add("--wait", metavar="SECONDS", type=seconds, default=300, help="with --reboots: how long a boot may take (300)")


def add_passed_options(parser: ArgumentParser, flags: dict[str, str], meaning: str) -> None:
    for flag, value in flags.items():
        parser.add_argument(flag, metavar=value, action="append", default=[], help=meaning)


def passed_options(options: Namespace, flags: dict[str, str]) -> list[str]:
    return [word for flag in flags for value in getattr(options, flag[1]) for word in (flag, value)]


def add_ssh_options(parser: ArgumentParser) -> None:
    add_job_options(parser, "HOST", "as for ssh, such as root@board")
    add_passed_options(parser, SSH_OPTIONS, "passed to ssh")


def add_adb_options(parser: ArgumentParser) -> None:
    add_job_options(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("-s", metavar="SERIAL", help="this device, or the one at HOST:PORT (default: $ANDROID_SERIAL, or the only one)")
    add("-d", dest="kind", action="store_const", const=["-d"], default=[], help="the only USB device")
    add("-e", dest="kind", action="store_const", const=["-e"], help="the only emulator or network device")
    add_passed_options(parser, ADB_SERVER_OPTIONS, "passed to adb: where its server is")


def add_serial_options(parser: ArgumentParser) -> None:
    add_job_options(parser, "PORT", "a device such as /dev/ttyUSB0, or socket://HOST:PORT")
    add_console_options(parser)
    parser.add_argument("--capture", metavar="FILE", help="save all that the console prints")


def refuse_redirected_output(option: str, name: str) -> None:
    for descriptor, stream in ((1, "stdout"), (2, "stderr")):
        redirected = os.fstat(descriptor)
        if stat.S_ISREG(redirected.st_mode) and os.path.exists(name) and os.path.samestat(redirected, os.stat(name)):
            raise BadInput(f"{option} would overwrite '{name}', to which {stream} goes")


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
    outputs = [("--fetch", os.path.basename(name)) for name in options.fetch]
    outputs += [("--capture", capture)] if capture else []
    protect([*map(str, paths), *inputs], outputs)
    for option, name in outputs:
        refuse_redirected_output(option, name)
    folder = folder_word(options.dir) if options.dir else None
    return Job(files, options.arguments, dict(options.env), folder, options.fetch)


def content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def size_and_time(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


def run_job(transport: Transport, job: Job, options: Namespace) -> int:
    destinations = {name: Path(os.path.basename(name)) for name in job.wanted}
    at_start = {path: size_and_time(path) for path in destinations.values()}
    status = watch(transport, job, Reboots(options.reboots, options.reset, options.wait))
    # A resumed run owns the files of its earlier parts. --version is the way to fetch a file and run nothing.
    takes_old_files = job.status in (NOTHING_FAILED, TEST_FAILED) and {"--resume", "--version"} & set(job.arguments)
    for name, path in destinations.items():
        content = job.fetched.get(name, "the board did not get that far")
        if job.is_from_earlier_run(name) and not takes_old_files:
            content = "it is from an earlier run; to get it all the same, give the program only --version"
        elif isinstance(content, bytes) and size_and_time(path) != at_start[path] and content_of(path) != content:
            content = f"'{path}' here was written during the run, as by tee, and would be overwritten"
        if isinstance(content, bytes):
            save(str(path), content)
        else:
            say(f"cannot fetch '{name}': {content}")
            status = max(status, BAD_USAGE)
    return status


def run_over_ssh(options: Namespace) -> int:
    transport = ssh_transport(options.target, passed_options(options, SSH_OPTIONS), options.silence)
    return run_job(transport, make_job(options, [*options.i, *options.F]), options)


def run_over_adb(options: Namespace) -> int:
    adb = Adb(passed_options(options, ADB_SERVER_OPTIONS), options.s, options.kind, options.silence)
    return run_job(adb.lines, make_job(options, []), options)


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
        "adb",
        "copy the program to an Android device, run it and print its TAP",
        add_adb_options,
        run_over_adb,
        program_position=1,
        flags=("-d", "-e"),
    ),
    Command(
        "serial",
        "upload the program over a serial console, run it and print its TAP",
        add_serial_options,
        run_over_serial,
        program_position=2,
    ),
)
