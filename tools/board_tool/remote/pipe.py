"""Runs a job through a command such as ssh or adb, whose stdin and stdout reach a shell on the board.

One connection carries everything: a line of set-up and a tar file go in, and the output and fetched files come out.
"""

from __future__ import annotations

import os
import queue
import re
import subprocess
import tempfile
import threading
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from ..status import BadInput, CannotRun, NoAnswer
from .download import unpacked
from .job import SCRIPT, Job, heartbeat_period

# From here up, the exit status means that the shell was killed, as in a shutdown, or that the connection broke (255).
KILLED = 129


@dataclass
class Pipe:
    board: str  # its name in messages
    command: list[str]  # lacks only the shell command, as its last word
    silence: float
    detects_silence: bool  # the command itself gives up on a silent board
    first_step: str = ":"  # a shell command
    no_connection: tuple[int, ...] = ()  # the command's exit statuses below KILLED for a connection that failed

    def lines(self, job: Job) -> Generator[str, None, None]:
        unpack = f"mkdir -p {job.stage} && tar xof - -C {job.stage}"
        setup = f"{self.first_step} && {unpack} && exec sh {job.stage}/{SCRIPT}; exit 3".encode()
        # All that needs quoting goes by stdin, so the login shell may be of any kind.
        remote = f"sh -c 'eval \"$(dd bs=1 count={len(setup)} 2>/dev/null)\"'"
        with tempfile.TemporaryFile() as upload:
            upload.write(setup + job.archive(list(job.files), heartbeat_period(self.silence), on_console=False))
            upload.seek(0)
            try:
                process = subprocess.Popen([*self.command, remote], stdin=upload, stdout=subprocess.PIPE)
            except FileNotFoundError:
                raise BadInput(f"there is no {self.command[0]} on the PATH") from None
            try:
                yield from collect_files(job, self.output_of(process, upload))
                process.wait()
            finally:
                process.terminate()
                process.wait()
        if job.status is not None:
            return
        if not 0 <= process.returncode < KILLED or process.returncode in self.no_connection:
            raise NoAnswer(f"the connection to {self.board} failed")
        raise CannotRun(f"the shell on {self.board} ended early with status {process.returncode}")

    def output_of(self, process: subprocess.Popen[bytes], upload: IO[bytes]) -> Iterator[str]:
        lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

        def read() -> None:
            for line in process.stdout or ():
                lines.put(line)
            lines.put(None)

        threading.Thread(target=read, daemon=True).start()
        uploaded = 0
        while True:
            try:
                if (line := lines.get(timeout=None if self.detects_silence else self.silence)) is None:
                    return
                yield line.decode(errors="replace").removesuffix("\n")
            except queue.Empty:
                # The command shares the file's position with us. While that moves, the upload is slow and not dead.
                before, uploaded = uploaded, os.lseek(upload.fileno(), 0, os.SEEK_CUR)
                if uploaded in (before, os.fstat(upload.fileno()).st_size):
                    raise NoAnswer(f"the board was silent for {self.silence:g} s") from None


def collect_files(job: Job, lines: Iterable[str]) -> Iterator[str]:
    """Takes the wanted files and the heartbeat out of the board's lines, and yields the others."""
    encoded: list[list[str]] = [[] for _ in job.wanted]
    unfinished = ""  # the start of a line of the program's, which one of the script's came after
    for line in lines:
        if match := re.search(rf"{job.mark}(?:alive|file (\d+) (.*))", line):
            unfinished += line[: match.start()]
            if match[1]:
                encoded[int(match[1])].append(match[2])
            continue
        job.take_report(line)
        yield unfinished + line
        unfinished = ""
    if job.status is not None:
        job.fetched = {name: unpacked(" ".join(text)) for name, text in zip(job.wanted, encoded)}
