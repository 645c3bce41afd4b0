"""Exit statuses, which are the program's own, and the errors that lead to them."""

import sys

NOTHING_FAILED, TEST_FAILED, BAD_USAGE, INCOMPLETE = range(4)


class BadInput(Exception):
    """The command line, or a file that it names, cannot be used."""


class CannotRun(Exception):
    """The board answers, and waiting would not help."""


class NoAnswer(Exception):
    """The board is off, dead or out of reach."""


def say(text: str) -> None:
    print(f"board: {text}", file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
