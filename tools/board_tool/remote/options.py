"""The options that all ways to a board share."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError

from ..command import positive


def seconds(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 2 <= float(text) <= 1e6:
        raise ArgumentTypeError(f"'{text}' is not a number of seconds from 2 to 1000000")
    return float(text)


def setting(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)=(.*)", text, re.DOTALL)):
        raise ArgumentTypeError(f"'{text}' is not NAME=VALUE")
    return match[1], match[2]


def add_run_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--dir", help="keep the files in this folder of the board, and run there (default: leave nothing behind)")
    add("--env", metavar="NAME=VALUE", type=setting, action="append", default=[], help="set this for the program")
    add("--silence", metavar="SECONDS", type=seconds, default=60, help="a board silent for so long is dead (60)")


def add_console_options(parser: ArgumentParser) -> None:
    parser.add_argument("--baud", type=positive, default=115200, help="the speed of the serial port (115200)")
    parser.add_argument("--login", metavar="USER", help="answer a login prompt; the password is $BOARD_PASSWORD")
