"""Sends a job through a shell, in pieces that are each checked and sent again if need be."""

from __future__ import annotations

import base64
import gzip
import hashlib

from ..status import CannotRun, say
from .job import Job, shell_word
from .shell import Shell

NEEDED_COMMANDS = "base64 cat gunzip head md5sum sed sleep tar tr"
LINE = 192  # bytes; in base64 that is 256 characters, which any terminal takes as one line
LARGEST_PIECE, SMALLEST_PIECE = 64 * LINE, 2 * LINE
MOST_FAILURES_IN_A_ROW = 8


def md5(data: bytes) -> str:
    return hashlib.md5(data, usedforsecurity=False).hexdigest()


def expect_answer(shell: Shell, command: str, wanted: str, trouble: str) -> None:
    """Asks three times, since the line may damage an answer."""
    for _ in range(3):
        if wanted in (answer := shell.ask(command)):
            return
    raise CannotRun(f"{trouble}: {answer}")


def send_piece(shell: Shell, path: str, piece: bytes, timeout: float) -> bool:
    # Each line is a comment, so it does no harm if the shell gets it. Two empty ones make up for lost line ends.
    lines = [f"#{base64.b64encode(piece[at : at + LINE]).decode()}\r" for at in range(0, len(piece), LINE)]
    shell.type(f"""p={path}; reply ready; head -n {len(lines)} | tr -d '#' | base64 -d >"$p"; reply $(md5sum <"$p")""")
    answer = shell.answer(timeout)
    if answer == "ready":
        text = "".join(lines) + "#\r" * 2
        shell.port.send(text)
        answer = shell.answer(timeout + 10 * len(text) / shell.port.baud)
        if answer is not None and answer.startswith(md5(piece)):
            return True
    shell.interrupt()
    return False


def send_pieces(shell: Shell, stage: str, data: bytes) -> None:
    sent, size, failures = 0, LARGEST_PIECE, 0
    while sent < len(data):
        if send_piece(shell, f"{stage}/.piece{sent:010}", data[sent : sent + size], shell.timeout(failures)):
            sent, failures = sent + size, 0
            continue
        size, failures = max(size // 2, SMALLEST_PIECE), failures + 1
        # This also ends the wait for a board that has died.
        expect_answer(shell, f"echo >{stage}/.probe && echo $((6*7))room", "42room", "cannot write on the board")
        if failures == MOST_FAILURES_IN_A_ROW:
            raise CannotRun(f"the upload fails its checksum at byte {sent}: check the line, and the free space")
        say(f"a piece arrived damaged; going on with pieces of {size} bytes")


def upload(shell: Shell, job: Job, heartbeat: int) -> None:
    check = f'm=; for a in {NEEDED_COMMANDS}; do command -v $a >/dev/null || m="$m $a"; done; echo ${{m:-all there}}'
    expect_answer(shell, check, "all there", "the board lacks these commands")
    # A board that died during this job's upload may have kept old pieces.
    prepare = f"mkdir -p {job.stage} && cd {job.stage} && rm -f .piece* && echo made it"
    expect_answer(shell, prepare, "made it", "cannot make a folder; choose one with --dir")
    names = [
        name
        for name, content in job.files.items()
        if not job.folder or md5(content) not in shell.ask(f"md5sum <{job.stage}/../{shell_word(name)}")
    ]
    data = gzip.compress(job.archive(names, heartbeat, on_console=True))
    if names:
        say(f"uploading {', '.join(names)} ({len(data) // 1024} KiB)")
    send_pieces(shell, job.stage, data)
    unpack = f"cd {job.stage} && cat .piece* | gunzip | tar xof - && cat /dev/null"
    files = "".join(f" ./{shell_word(name)}" for name in names)
    wanted = md5(b"".join(job.files[name] for name in names))
    expect_answer(shell, f"{unpack}{files} | md5sum", wanted, "the upload did not unpack")
