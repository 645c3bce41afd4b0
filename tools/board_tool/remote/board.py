"""A board for other commands to run programs on, whatever the way to it."""

from __future__ import annotations

import secrets
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from ..status import CannotRun, NoAnswer
from .adb import Adb
from .job import TEMPORARY_FOLDER, Job, Transport, folder_word
from .options import add_console_options, add_run_options
from .serial_console import SerialConsole
from .ssh import ssh_transport


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str
    fetched: dict[str, bytes]  # lacks a file that could not be had, or that is from an earlier run


@dataclass
class Board:
    transport: Transport
    folder: str  # a shell word
    environment: dict[str, str]
    answers: bool = False  # it did so last time

    def run(
        self,
        files: dict[str, bytes],
        arguments: Sequence[str],
        fetch: Sequence[str] = (),
        environment: dict[str, str] | None = None,
    ) -> Finished:
        """Copies the files to the board's folder, and runs the first of them there. A dead board raises NoAnswer."""
        settings = {**self.environment, **(environment or {})}
        job = Job(files, list(arguments), settings, self.folder, list(fetch), hold_stderr=True)
        self.answers = False
        stdout, stderr = "", ""
        with closing(self.transport(job)) as lines:
            for line in lines:
                text, marked, report = line.partition(job.mark)
                stdout = "" if report == "begin" else stdout + (text if marked else f"{text}\n")
                if report.startswith("stderr "):
                    stderr += report.removeprefix("stderr ").partition(job.mark)[0] + "\n"
        self.answers = True
        assert job.status is not None
        fetched = {
            name: content
            for name, content in job.fetched.items()
            if isinstance(content, bytes) and not job.is_from_earlier_run(name)
        }
        return Finished(job.status, stdout, stderr, fetched)


def add_board_options(parser: ArgumentParser) -> None:
    ways = parser.add_mutually_exclusive_group().add_argument
    ways("--ssh", metavar="HOST", help="run on this board, such as root@board")
    ways("--adb", metavar="SERIAL", help="run on this device of `adb devices`")
    ways("--serial", metavar="PORT", help="run on the board at this serial port")
    parser.add_argument(
        "--ssh-option", metavar="OPTION", action="append", default=[], help="as for ssh -o, such as Port=2222"
    )
    add_console_options(parser)
    add_run_options(parser)


def chosen_transport(options: Namespace) -> Transport | None:
    if options.ssh:
        return ssh_transport(options.ssh, [f"-o{option}" for option in options.ssh_option], options.silence)
    if options.adb:
        return Adb([], options.adb, [], options.silence).lines
    if options.serial:
        return SerialConsole(options.serial, options.baud, options.login, options.silence, capture=None).lines
    return None


@contextmanager
def chosen_board(options: Namespace) -> Iterator[Board | None]:
    """The board that the options of add_board_options name, if any. Without --dir, its folder is removed at the end."""
    if (transport := chosen_transport(options)) is None:
        yield None
        return
    folder = folder_word(options.dir) if options.dir else f"{TEMPORARY_FOLDER}/clmemtest.{secrets.token_hex(4)}"
    board = Board(transport, folder, dict(options.env))
    try:
        yield board
    finally:
        if board.answers and not options.dir:
            # With no #! line, the board's own shell runs it: Android has no /bin/sh before version 9.
            remove = Job({"remove": f"rm -rf {folder}\n".encode()}, [], {}, folder=None)
            with suppress(NoAnswer, CannotRun):
                list(transport(remove))
