"""What goes to the board: the files, and the script that runs the program between two marks."""

from __future__ import annotations

import io
import os
import re
import secrets
import shlex
import tarfile
from collections.abc import Iterable
from dataclasses import dataclass, field

SCRIPT = ".run"


def typeable(word: str) -> str:
    """Quoted for a shell, in characters that no terminal or line editor acts on."""
    if re.fullmatch(r"[ -~]*", word):
        return shlex.quote(word)
    return "\"$(printf '" + "".join(f"\\{byte:03o}" for byte in os.fsencode(word)) + "')\""


@dataclass
class Job:
    files: dict[str, bytes]  # by name, the program first
    arguments: list[str]
    environment: dict[str, str]
    folder: str | None  # on the board; without one, nothing stays there
    wanted: list[str] = field(default_factory=list)  # files to bring back, by their names on the board
    fetched: dict[str, bytes | str] = field(default_factory=dict)  # for each of them the content, or why not
    token: str = field(default_factory=lambda: secrets.token_hex(4))

    @property
    def program(self) -> str:
        return next(iter(self.files))

    @property
    def stage(self) -> str:
        """As a shell word: the folder that the archive is unpacked in, and that the script removes."""
        return (typeable(self.folder) if self.folder else '"${TMPDIR:-/tmp}"') + f"/clmemtest.{self.token}"

    @property
    def mark(self) -> str:
        return f"# board: {self.token} "

    def place_of(self, name: str) -> str:
        """As a shell word: where the program finds a file of this name."""
        return typeable(os.path.join(self.folder or ".", name))

    def status_in(self, line: str) -> int | None:
        match = re.search(rf"{self.mark}status (\d+)\.", line)
        return int(match[1]) if match else None

    def script(self, names: Iterable[str], heartbeat: int | None) -> str:
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.environment.items()]
        program = ("./" if self.folder else '"$stage"/') + shlex.quote(self.program)
        command = " ".join([*settings, program, *map(shlex.quote, self.arguments), "</dev/null"])
        lines = [
            f"stage=$(CDPATH= cd {self.stage} && pwd) || exit; trap 'rm -rf \"$stage\"' EXIT",
            "trap 'exit 130' HUP INT TERM PIPE",
            'rm -f "$stage"/.piece*',
        ]
        if self.folder:
            lines += [f'mv -f "$stage"/{shlex.quote(name)} "$stage/.." || exit' for name in names]
            lines.append('cd "$stage/.." || exit')
        lines.append(f"echo; echo '{self.mark}begin'")
        run = f"sync; {command}" if self.folder else command  # so that the files outlast a power cut
        if heartbeat is None:
            lines.append(f"{run}; status=$?")
            for number, name in enumerate(self.wanted):
                send = f"gzip -c <{shlex.quote(name)} | base64"
                lines.append(f"{{ {send}; }} 2>&1 | sed 's/^/{self.mark}file {number} /'")
        else:
            # On a console, stderr would mix with stdout. Stdout stays the terminal, which the program drains.
            lines += [
                f"while sleep {heartbeat} && kill -0 $$; do echo '{self.mark}alive'; done 2>/dev/null &",
                f'{run} 2>"$stage/.stderr"; status=$?; kill $!',
                f"sed 's/^/{self.mark}stderr /' \"$stage/.stderr\"",
            ]
        # Twice, in case one is garbled.
        lines.append(f'rm -rf "$stage"; for i in 1 2; do echo "{self.mark}status $status."; done')
        return "\n".join(lines) + "\n"

    def archive(self, names: list[str], heartbeat: int | None = None) -> bytes:
        contents = {name: self.files[name] for name in names}
        contents[SCRIPT] = os.fsencode(self.script(names, heartbeat))
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
            for name, content in contents.items():
                entry = tarfile.TarInfo(name)
                # GNU tar warns of time 0, and of one ahead of the board's clock.
                entry.size, entry.mode, entry.mtime = len(content), 0o755, 1
                archive.addfile(entry, io.BytesIO(content))
        return packed.getvalue()
