"""Where clmemtest and the candidate programs run, on this machine or on a board, and how the programs are built."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..remote.board import Board
from ..repro.variables import c_string
from ..status import CannotRun

HEADERS = Path("/usr/include/CL")
TRACE = "bug.trace"
MOST_OUTPUT = 1 << 16
# cl.h includes the headers of these, which take a third of the time to compile.
NO_INTRINSICS = ["-U__MMX__", "-U__SSE__", "-U__SSE2__"]
GDB = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "set print frame-arguments none"]
GDB += ["-ex", "set print address off", "-ex", "set filename-display basename", "-ex", "handle SIGALRM stop"]


@dataclass(frozen=True)
class Driver:
    library: str
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Ran:
    status: int
    output: str


class Target:
    def __init__(self, board: Board | None, compiler: list[str], environment: dict[str, str], folder: Path) -> None:
        self.board, self.compiler, self.environment, self.folder = board, compiler, environment, folder
        self.calls: set[str] = set()  # those that the loaders forward
        self.loaders: dict[str, Path] = {}  # by library
        self.built: tuple[str, str] | None = None  # the source and the library of the program that is there
        # Not all of /usr/include, which a cross compiler must not see.
        (folder / "CL").symlink_to(HEADERS)

    def run_here(self, command: Sequence[str | Path], environment: dict[str, str], seconds: float | None) -> Ran:
        with tempfile.TemporaryFile() as output:
            settings = {**os.environ, **self.environment, **environment}
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=settings, start_new_session=True
            )
            try:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(seconds)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
            output.seek(max(output.tell() - MOST_OUTPUT, 0))
            return Ran(child.wait(), output.read().decode(errors="replace"))

    def trace(self, program: Path, arguments: list[str]) -> tuple[Ran, Path]:
        path = self.folder / TRACE
        path.unlink(missing_ok=True)
        if self.board is None:
            return self.run_here([program.absolute(), "--trace", path, *arguments], {}, None), path
        done = self.board.run({program.name: program.read_bytes()}, ["--trace", TRACE, *arguments], fetch=[TRACE])
        if TRACE in done.fetched:
            path.write_bytes(done.fetched[TRACE])
        return Ran(done.status, done.stdout + done.stderr), path

    def compile(self, *arguments: str | Path) -> None:
        command = [*self.compiler, "-w", "-idirafter", str(self.folder), *NO_INTRINSICS, *map(str, arguments)]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        except OSError as error:
            raise CannotRun(f"cannot start the C compiler '{command[0]}': {error.strerror}; see --cc") from None
        if done.returncode != 0:
            raise CannotRun(f"'{command[0]}' cannot build the program:\n{done.stderr[:2000]}")

    def loader(self, source: str, library: str) -> Path:
        calls = set(re.findall(r"(?<![\w\"])cl[A-Z]\w+(?=\()", re.sub(r'(?s)/\*.*?\*/|"(?:\\.|[^"\\])*"', "", source)))
        if not calls <= self.calls:
            self.calls, self.loaders = self.calls | calls, {}
        if library not in self.loaders:
            path = self.folder / f"loader{len(self.loaders)}.o"
            forwarded = " ".join(f"FORWARD({name})" for name in sorted(self.calls) if not name.endswith("_fn"))
            definitions = [f"-DLIBRARY={c_string(library)}", f"-DCALLS={forwarded}"]
            self.compile(*definitions, "-c", Path(__file__).with_name("loader.c"), "-o", path)
            self.loaders[library] = path
        return self.loaders[library]

    def build(self, source: str, library: str) -> Path:
        program, path = self.folder / "bug", self.folder / "bug.c"
        if self.built != (source, library):
            path.write_text(source)
            self.compile("-g1", path, self.loader(source, library), "-o", program, "-pthread", "-ldl")
            self.built = source, library
        return program

    def run(self, source: str, driver: Driver, arguments: list[str], seconds: float) -> Ran:
        """The program sets an alarm of its own. `seconds` is for one that is stuck where no signal reaches it."""
        program = self.build(source, driver.library)
        if self.board is None:
            return self.run_here([program, *arguments], driver.environment, seconds)
        done = self.board.run({program.name: program.read_bytes()}, arguments, environment=driver.environment)
        return Ran(done.status, done.stdout + done.stderr)

    def backtrace(self, source: str, driver: Driver, arguments: list[str], seconds: float, hangs: bool) -> list[str]:
        """From gdb if it is on this machine, and else from the C library."""
        if self.board is None and shutil.which("gdb"):
            show = ["-ex", "run", "-ex", "thread apply all -ascending bt 12" if hangs else "bt 24", "--args"]
            command = [*GDB, *show, str(self.build(source, driver.library)), *arguments]
            output = self.run_here(command, {"NO_FORK": "1"}, seconds).output
            if frames := re.findall(r"^(?:#\d.*|Thread \d+ \(.*)", output, re.MULTILINE):
                return frames[:48]
        output = self.run(source, Driver(driver.library, {"PRINT_BACKTRACE": "1"}), arguments, seconds).output
        return re.findall(r"^.*\[0x[0-9a-f]+\]$", output.partition("backtrace:\n")[2], re.MULTILINE)[1:]
