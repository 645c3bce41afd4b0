"""Runs a job over a serial console."""

from __future__ import annotations

import time
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import BinaryIO

from ..results.reader import COMMENT, RESULT
from ..results.run import VERSION_LINE
from ..status import NoAnswer
from .download import download
from .job import SCRIPT, Job, heartbeat_period
from .port import Port
from .shell import INTERRUPT, Shell
from .upload import upload

START_ATTEMPTS = 4


def is_sign_of_life(line: str, job: Job) -> bool:
    """Only the script's and the program's lines count, since the kernel of a dead board may print without end."""
    return job.mark in line or line == VERSION_LINE or bool(COMMENT.fullmatch(line) or RESULT.fullmatch(line))


@dataclass
class SerialConsole:
    name: str
    baud: int
    user: str | None
    silence: float
    capture: BinaryIO | None

    @property
    def heartbeat(self) -> int:
        return heartbeat_period(self.silence)

    def lines(self, job: Job) -> Generator[str, None, None]:
        with closing(Port(self.name, self.baud, self.silence, self.capture)) as port:
            shell = Shell(port, self.silence)
            shell.find(self.user, self.silence)
            try:
                upload(shell, job, self.heartbeat)
                self.start(shell, job)
                yield from self.listen(port, job)
                for name in job.wanted:
                    job.fetched[name] = download(shell, job.path_of(name))
            except NoAnswer:
                yield from port.take_unread()
                raise
            except (KeyboardInterrupt, GeneratorExit):
                # Leave the console to its next user.
                with suppress(NoAnswer):
                    port.send(INTERRUPT)
                raise

    def start(self, shell: Shell, job: Job) -> None:
        for _ in range(START_ATTEMPTS):
            shell.type(f"sh {job.stage}/{SCRIPT} || reply failed")
            deadline = time.monotonic() + self.silence / 4 + self.heartbeat
            while (line := shell.port.read_line(deadline)) is not None and shell.answer_in(line) is None:
                if is_sign_of_life(line, job):
                    return shell.port.lines.appendleft(line)
            shell.interrupt()
        raise NoAnswer(f"the shell on {self.name} did not start the program")

    def listen(self, port: Port, job: Job) -> Generator[str, None, None]:
        deadline = time.monotonic() + self.silence
        while (line := port.read_line(deadline)) is not None:
            if is_sign_of_life(line, job):
                deadline = time.monotonic() + self.silence
            job.take_report(line)
            yield line
            if job.status is not None:
                return
        raise NoAnswer(f"the board was silent for {self.silence:g} s")
