"""Builds reproducers, and runs them and clmemtest, on this machine or on a board."""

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
# With these macros defined, cl.h includes the headers of x86 intrinsics, which take a third of the compile time.
NO_INTRINSICS = ["-U__MMX__", "-U__SSE__", "-U__SSE2__"]
GDB = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "set print frame-arguments none"]
GDB += ["-ex", "set print address off", "-ex", "set filename-display basename", "-ex", "handle SIGALRM stop"]


@dataclass(frozen=True)
class Driver:
    """An OpenCL library, and the environment variables that it needs."""

    library: str
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RunResult:
    """The exit status of one run, and its stdout and stderr together."""

    status: int
    output: str


class Target:
    """The machine with the driver: a board, or this machine if `board` is None. `folder` is for temporary files."""

    def __init__(self, board: Board | None, compiler: list[str], environment: dict[str, str], folder: Path) -> None:
        self.board, self.compiler, self.environment, self.folder = board, compiler, environment, folder
        self.calls: set[str] = set()  # the OpenCL functions that the compiled loaders forward
        self.loaders: dict[str, Path] = {}  # loader.c compiled for each library
        self.last_built: tuple[str, str] | None = None  # the source and the library of the last build
        # The compiler gets only the OpenCL headers, since a cross compiler must not see the rest of /usr/include.
        (folder / "CL").symlink_to(HEADERS)

    def run_here(self, command: Sequence[str | Path], environment: dict[str, str], seconds: float | None) -> RunResult:
        """Runs a command on this machine for at most `seconds`, and then kills all processes that it started."""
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
            return RunResult(child.wait(), output.read().decode(errors="replace"))

    def trace(self, program: Path, arguments: list[str]) -> tuple[RunResult, Path]:
        """Runs clmemtest with --trace. Returns the result, and the path that the trace has here if one was written."""
        path = self.folder / TRACE
        path.unlink(missing_ok=True)
        if self.board is None:
            return self.run_here([program.absolute(), "--trace", path, *arguments], {}, None), path
        finished = self.board.run({program.name: program.read_bytes()}, ["--trace", TRACE, *arguments], fetch=[TRACE])
        if TRACE in finished.fetched:
            path.write_bytes(finished.fetched[TRACE])
        return RunResult(finished.status, finished.stdout + finished.stderr), path

    def compile(self, *arguments: str | Path) -> None:
        command = [*self.compiler, "-w", "-idirafter", str(self.folder), *NO_INTRINSICS, *map(str, arguments)]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        except OSError as error:
            raise CannotRun(f"cannot start the C compiler '{command[0]}': {error.strerror}; see --cc") from None
        if done.returncode != 0:
            raise CannotRun(f"'{command[0]}' cannot build the program:\n{done.stderr[:2000]}")

    def loader(self, source: str, library: str) -> Path:
        """An object file from loader.c, which forwards the OpenCL calls of this source to the library."""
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
        executable, path = self.folder / "bug", self.folder / "bug.c"
        if self.last_built != (source, library):
            path.write_text(source)
            self.compile("-g1", path, self.loader(source, library), "-o", executable, "-pthread", "-ldl")
            self.last_built = source, library
        return executable

    def run(self, source: str, driver: Driver, arguments: list[str], seconds: float) -> RunResult:
        """Builds and runs a C program.

        A reproducer sets an alarm of its own. The limit of `seconds` is for one that this alarm does not end.
        """
        executable = self.build(source, driver.library)
        if self.board is None:
            return self.run_here([executable, *arguments], driver.environment, seconds)
        finished = self.board.run({executable.name: executable.read_bytes()}, arguments, environment=driver.environment)
        return RunResult(finished.status, finished.stdout + finished.stderr)

    def backtrace(self, source: str, driver: Driver, arguments: list[str], seconds: float, hangs: bool) -> list[str]:
        """The frames of a crash or a hang: from gdb where it can run on this machine, and else from the C library."""
        if self.board is None and shutil.which("gdb"):
            gdb_commands = ["-ex", "run", "-ex", "thread apply all -ascending bt 12" if hangs else "bt 24", "--args"]
            command = [*GDB, *gdb_commands, str(self.build(source, driver.library)), *arguments]
            output = self.run_here(command, {"NO_FORK": "1"}, seconds).output
            if frames := re.findall(r"^(?:#\d.*|Thread \d+ \(.*)", output, re.MULTILINE):
                return frames[:48]
        output = self.run(source, Driver(driver.library, {"PRINT_BACKTRACE": "1"}), arguments, seconds).output
        return re.findall(r"^.*\[0x[0-9a-f]+\]$", output.partition("backtrace:\n")[2], re.MULTILINE)[1:]
