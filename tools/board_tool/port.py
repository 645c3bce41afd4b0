"""A serial port as lines of text."""

from __future__ import annotations

import importlib
import os
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from .console import Untangler, plain, split_lines
from .status import BadInput, NoAnswer

PIECE = 256


class Port:
    def __init__(self, name: str, baud: int, patience: float, capture: BinaryIO | None) -> None:
        try:
            pyserial = importlib.import_module("serial")
        except ImportError:
            raise BadInput(
                f"{sys.executable} has no pyserial: install python3-serial, or pip install pyserial"
            ) from None
        self.name, self.baud, self.capture = name, baud, capture
        self.unfinished = b""
        self.last_heard = self.last_look = time.monotonic()
        self.untangler = Untangler()
        self.lines: deque[str] = deque()
        try:
            self.device = pyserial.serial_for_url(name, baud, timeout=0.05, write_timeout=patience, exclusive=True)
        except ValueError as error:
            raise BadInput(f"cannot open {name}: {error}") from None
        except OSError as error:
            cause = "another program has it" if "lock" in str(error) else error.errno and os.strerror(error.errno)
            raise NoAnswer(f"cannot open {name}: {cause or error}") from None

    @contextmanager
    def may_vanish(self) -> Iterator[None]:
        """An adapter that the board powers goes with it."""
        try:
            yield
        except OSError as error:
            raise NoAnswer(f"{self.name} failed ({error})") from None

    def receive(self, wait: bool = True) -> bool:
        """Whether anything came."""
        with self.may_vanish():
            data: bytes = self.device.read(self.device.in_waiting or int(wait))
        if data:
            self.last_heard = time.monotonic()
        if self.capture:
            self.capture.write(data)
        finished, newline, self.unfinished = (self.unfinished + data).rpartition(b"\n")
        for line in split_lines(plain(finished)) if newline else ():
            self.lines.extend(self.untangler.feed(line))
        return bool(data)

    def send(self, text: str) -> None:
        data = text.encode()
        for start in range(0, len(data), PIECE):
            with self.may_vanish():
                self.device.write(data[start : start + PIECE])
            self.receive(wait=False)  # the echo must not pile up

    def read_line(self, deadline: float) -> str | None:
        # It looks once more after the deadline: this host may have been the slow one.
        while not self.lines and self.last_look < deadline:
            self.last_look = time.monotonic()
            self.receive()
        return self.lines.popleft() if self.lines else None

    def prompt(self) -> str:
        """The text that waits for the end of its line."""
        return (self.untangler.head + plain(self.unfinished)).strip()

    def leftovers(self) -> list[str]:
        lines = [*self.lines, *self.untangler.feed(plain(self.unfinished).strip("\r")), *self.untangler.flush()]
        self.lines.clear()
        self.unfinished = b""
        return lines

    def close(self) -> None:
        self.device.close()
