"""The standard streams, made safe against a caller who has closed them and against a full disk."""

from __future__ import annotations

import io
import os
import sys
from typing import Any


class Output(io.FileIO):
    """After one failed write it discards the rest, or Python would fail again as it flushes at its exit."""

    def __init__(self, descriptor: int, name: str, reports_failure: bool) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self.name, self.reports_failure, self.failed = name, reports_failure, False

    def write(self, data: Any) -> int:  # noqa: ANN401 (any buffer)
        try:
            return len(data) if self.failed else super().write(data)
        except OSError as error:
            self.failed = True
            if self.reports_failure:
                raise OSError(error.errno, error.strerror, self.name) from None
            return len(data)


def as_text(output: Output) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BufferedWriter(output), encoding="utf-8", errors="replace", line_buffering=True)


def open_standard_streams() -> None:
    # The next file to be opened would get the number of a closed stream, and then its output. So each closed one is
    # taken by /dev/null, opened for reading: stdin is then empty, and a write fails.
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
    sys.stdout = as_text(Output(1, "stdout", reports_failure=True))
    sys.stderr = as_text(Output(2, "stderr", reports_failure=False))  # there is nowhere left to report it
