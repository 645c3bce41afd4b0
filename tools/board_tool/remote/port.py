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

from ..console import Untangler, plain, split_lines
from ..status import BadInput, NoAnswer

WRITE_SIZE = 256


class Port:
    def __init__(self, name: str, baud: int, write_timeout: float, capture: BinaryIO | None) -> None:
        try:
            pyserial = importlib.import_module("serial")
        except ImportError:
            raise BadInput(
                f"{sys.executable} has no pyserial: install python3-serial, or pip install pyserial"
            ) from None
        self.name, self.baud, self.capture = name, baud, capture
        self.unfinished = b""
        self.last_received = self.last_polled = time.monotonic()
        self.untangler = Untangler()
        self.lines: deque[str] = deque()
        try:
            self.device = pyserial.serial_for_url(name, baud, timeout=0.05, write_timeout=write_timeout, exclusive=True)
        except ValueError as error:
            raise BadInput(f"cannot open {name}: {error}") from None
        except OSError as error:
            cause = "another program has it" if "lock" in str(error) else error.errno and os.strerror(error.errno)
            raise NoAnswer(f"cannot open {name}: {cause or error}") from None

    @contextmanager
    def errors_as_no_answer(self) -> Iterator[None]:
        """A USB adapter that the board powers disappears when the board dies."""
        try:
            yield
        except OSError as error:
            raise NoAnswer(f"{self.name} failed ({error})") from None

    def receive(self, wait: bool = True) -> bool:
        """Reads what the port has into `lines`. Returns whether anything came."""
        with self.errors_as_no_answer():
            data: bytes = self.device.read(self.device.in_waiting or int(wait))
        if data:
            self.last_received = time.monotonic()
        if self.capture:
            self.capture.write(data)
        finished, newline, self.unfinished = (self.unfinished + data).rpartition(b"\n")
        for line in split_lines(plain(finished)) if newline else ():
            self.lines.extend(self.untangler.feed(line))
        return bool(data)

    def send(self, text: str) -> None:
        data = text.encode()
        for start in range(0, len(data), WRITE_SIZE):
            with self.errors_as_no_answer():
                self.device.write(data[start : start + WRITE_SIZE])
            self.receive(wait=False)  # or the board's echo would fill the port's buffer

    def read_line(self, deadline: float) -> str | None:
        # The port is polled once more after the deadline, in case this host was the slow one.
        while not self.lines and self.last_polled < deadline:
            self.last_polled = time.monotonic()
            self.receive()
        return self.lines.popleft() if self.lines else None

    def prompt(self) -> str:
        """The text that waits for the end of its line."""
        return (self.untangler.head + plain(self.unfinished)).strip()

    def take_unread(self) -> list[str]:
        """All that has come and was not read, an unfinished line included."""
        lines = [*self.lines, *self.untangler.feed(plain(self.unfinished).strip("\r")), *self.untangler.flush()]
        self.lines.clear()
        self.unfinished = b""
        return lines

    def close(self) -> None:
        self.device.close()
