"""One run of a program on a board: the files that go there, and the shell script that runs it and reports back.

The script reports in lines that start with the job's `mark`, among the program's own output. After the mark comes:

    begin             the program is about to start
    alive             the heartbeat, while the program runs
    stderr TEXT       a line of the program's stderr, if that is held back
    unchanged N       wanted file number N was there before the run, and was not written since
    file N TEXT       a line of wanted file number N, through gzip and base64
    status N.         the program's exit status; the last line
"""

from __future__ import annotations

import io
import os
import re
import secrets
import shlex
import tarfile
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from typing import Callable

SCRIPT = ".run"
TEMPORARY_FOLDER = '"${TMPDIR:-/tmp}"'
# How a result file, a trace and a kernel binary start.
OWN_FILE = re.compile(rb"TAP version 13\n|clmemtest (trace|kernels) \d")


def shell_word(text: str) -> str:
    """The text quoted for a shell, in characters that no terminal or line editor acts on."""
    if re.fullmatch(r"[ -~]*", text):
        return shlex.quote(text)
    return "\"$(printf '" + "".join(f"\\{byte:03o}" for byte in os.fsencode(text)) + "')\""


def folder_word(folder: str) -> str:
    """A user's folder as a shell word that no command takes for an option."""
    return shell_word(os.path.join(".", folder))


def heartbeat_period(silence: float) -> int:
    """In seconds, for a board that counts as dead after `silence` seconds."""
    return max(1, int(silence / 4))


@dataclass
class Job:
    files: dict[str, bytes]  # by name, the program first
    arguments: list[str]
    environment: dict[str, str]
    folder: str | None  # a shell word: where the files stay and the program runs. Without one, nothing stays
    wanted: list[str] = field(default_factory=list)  # files to bring back, by their names on the board
    hold_stderr: bool = False  # report the program's stderr after the run, in marked lines
    token: str = field(default_factory=lambda: secrets.token_hex(4))

    status: int | None = None
    unchanged: set[int] = field(default_factory=set)  # indexes into `wanted`
    fetched: dict[str, bytes | str] = field(default_factory=dict)  # for each wanted file its content, or why not

    @property
    def program(self) -> str:
        return next(iter(self.files))

    @property
    def stage(self) -> str:
        """A shell word: the folder that the archive is unpacked in, and that the script removes."""
        return f"{self.folder or TEMPORARY_FOLDER}/clmemtest.{self.token}"

    @property
    def mark(self) -> str:
        return f"# board: {self.token} "

    def path_of(self, name: str) -> str:
        """A shell word: where the program finds a file of this name."""
        return shell_word(name) if name.startswith("/") else f"{self.folder or '.'}/{shell_word(name)}"

    def take_report(self, line: str) -> None:
        """Records what the line says about the end of the run, if anything."""
        if match := re.search(rf"{self.mark}status (\d+)\.", line):
            self.status = int(match[1])
        elif match := re.search(rf"{self.mark}unchanged (\d+)", line):
            self.unchanged.add(int(match[1]))

    def is_from_earlier_run(self, name: str) -> bool:
        """Whether the fetched file is one that clmemtest writes, and that this run did not write."""
        content = self.fetched.get(name)
        return (
            self.wanted.index(name) in self.unchanged and isinstance(content, bytes) and bool(OWN_FILE.match(content))
        )

    def script(self, names: Iterable[str], heartbeat: int, on_console: bool) -> str:
        lines = [*self._set_up(names, heartbeat), *self._run(self.hold_stderr or on_console)]
        if not on_console:  # a console may damage a file, so download.py fetches it in pieces
            for number, name in enumerate(self.wanted):
                send = f"gzip -c <{shlex.quote(name)} | base64"
                lines.append(f"{{ {send}; }} 2>&1 | sed 's/^/{self.mark}file {number} /'")
        # Twice, in case a console garbles one.
        lines.append(f'rm -rf "$stage"; for i in 1 2; do echo "{self.mark}status $status."; done')
        return "\n".join(lines) + "\n"

    def _set_up(self, names: Iterable[str], heartbeat: int) -> list[str]:
        # A heartbeat that cannot be written means that the host has gone. It then stops the script, and so the program.
        beat = f"echo '{self.mark}alive' || kill $$"
        pause = f"sleep {heartbeat} >/dev/null & wait $!"  # mksh would not end before a sleep in the foreground does
        lines = [
            f"stage=$(CDPATH= cd {self.stage} && pwd) || exit 3; program=",
            f"(trap '' PIPE; while {pause} && kill -0 $$; do {beat}; done) 2>/dev/null &",
            "heartbeat=$!",
            "trap 'kill $heartbeat $program 2>/dev/null; rm -rf \"$stage\"' EXIT",
            "trap 'exit 130' HUP INT TERM PIPE",
            'rm -f "$stage"/.piece*',
        ]
        if self.folder:
            lines += [f'mv -f "$stage"/{shlex.quote(name)} "$stage/.." || exit 3' for name in names]
            lines.append('cd "$stage/.." || exit 3')
        lines.append(f"echo; echo '{self.mark}begin'")
        return [*lines, "sync"] if self.folder else lines  # so that the files outlast a power cut

    def _run(self, hold_stderr: bool) -> list[str]:
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.environment.items()]
        program = ("./" if self.folder else '"$stage"/') + shlex.quote(self.program)
        command = " ".join([*settings, program, *map(shlex.quote, self.arguments), "</dev/null"])
        # Times are only compared for equality, since a board's clock may go back at each boot. They count whole
        # seconds, hence the pause: a file that this run writes must get another time than it had.
        times = [f"$(date -r {shlex.quote(name)} +%s 2>/dev/null)" for name in self.wanted]
        lines = [f"old{number}={time}" for number, time in enumerate(times)]
        lines.append('[ -z "' + "".join(f"$old{number}" for number in range(len(times))) + '" ] || sleep 1')
        # In the background, because a shell handles no signal while a command runs in the foreground.
        lines.append(command + (' 2>"$stage/.stderr" &' if hold_stderr else " &"))
        lines.append("program=$!; wait $program; status=$?; kill $heartbeat 2>/dev/null; program= heartbeat=")
        if hold_stderr:
            lines.append(f"sed 's/^/{self.mark}stderr /' \"$stage/.stderr\"")
        for number, time in enumerate(times):
            lines.append(f'[ "${{old{number}:-none}}" != "{time}" ] || echo "{self.mark}unchanged {number}"')
        return lines

    def archive(self, names: list[str], heartbeat: int, on_console: bool) -> bytes:
        """A tar file of the script and of the files with these names."""
        contents = {name: self.files[name] for name in names}
        contents[SCRIPT] = os.fsencode(self.script(names, heartbeat, on_console))
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
            for name, content in contents.items():
                entry = tarfile.TarInfo(name)
                # GNU tar warns of time 0, and of one ahead of the board's clock.
                entry.size, entry.mode, entry.mtime = len(content), 0o755, 1
                archive.addfile(entry, io.BytesIO(content))
        return packed.getvalue()


# Runs a job and yields the board's lines. It ends once the job has its status and its files, or else raises NoAnswer
# or CannotRun.
Transport = Callable[[Job], Generator[str, None, None]]
