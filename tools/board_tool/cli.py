"""The command line: finds the command, runs it, and turns an error into a message and an exit status."""

from __future__ import annotations

import argparse
import re
import signal
import sys
from typing import NoReturn

from .baseline.command import BASELINE
from .bug.command import BUG
from .compare import COMPARE
from .log import LOG
from .remote.commands import BOARD_COMMANDS
from .report.command import REPORT
from .repro.command import REPRO
from .status import BAD_USAGE, INCOMPLETE, BadInput, CannotRun, say
from .streams import open_standard_streams

COMMANDS = (
    *BOARD_COMMANDS,
    LOG,
    REPORT,
    BASELINE,
    COMPARE,
    REPRO,
    BUG,
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}; see {self.prog} --help")


def make_parser() -> Parser:
    parser = Parser(
        prog="board",
        description="Run clmemtest on a board, and read what it printed.",
        epilog="Exit status: 0 nothing failed, 1 a test failed, 2 bad usage, 3 incomplete or could not run.",
    )
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for command in COMMANDS:
        options = choices.add_parser(
            command.name, help=command.purpose, description=command.purpose, allow_abbrev=False
        )
        options.set_defaults(run_command=command.run)
        command.add_options(options)
    return parser


def split_after_program(words: list[str]) -> tuple[list[str], list[str]]:
    """Argparse must not see the program's arguments: it would drop a `--`, and act on some."""
    command = next((command for command in COMMANDS if [command.name] == words[:1]), None)
    at, positionals = 1, 0
    while command and command.program_position and at < len(words):
        word = words[at]
        takes_value = re.fullmatch(r"-[^-h]|--(?!help)[^=]+", word) and word not in command.flags
        at += 2 if takes_value else 1
        positionals += not word.startswith("-")
        if positionals == command.program_position:
            return words[:at], words[at:]
    return words, []


def run(words: list[str]) -> int:
    try:
        ours, arguments = split_after_program(words)
        options = make_parser().parse_args(ours, argparse.Namespace(arguments=arguments))
        status: int = options.run_command(options)
        sys.stdout.flush()
        return status
    except BadInput as error:
        say(str(error))
        return BAD_USAGE
    except CannotRun as error:
        say(str(error))
        return INCOMPLETE
    except BrokenPipeError:
        return INCOMPLETE  # the reader has gone, as `head` does, and needs no message
    except OSError as error:
        say(f"'{error.filename}': {error.strerror}" if error.filename else str(error))
        return BAD_USAGE
    except KeyboardInterrupt:
        say("interrupted")
        return 128 + signal.SIGINT


def main(words: list[str]) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the program on the board is stopped too
    open_standard_streams()
    return run(words)
