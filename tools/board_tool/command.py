"""What a module gives to cli.py for each of its commands."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import dataclass
from typing import Callable


@dataclass(frozen=True)
class Command:
    name: str
    purpose: str
    add_options: Callable[[ArgumentParser], None]
    run: Callable[[Namespace], int]  # returns the exit status
    # For a command that ends in PROGRAM [ARGUMENT]...: the number of positional arguments up to and including
    # PROGRAM. All words after it reach `run` unparsed, as `options.arguments`.
    program_position: int = 0
    flags: tuple[str, ...] = ()  # the options of such a command that take no value


def positive(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,8}", text):
        raise ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)
