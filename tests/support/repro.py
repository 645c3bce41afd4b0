"""From a failing run to a reproducer that is compiled and run."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.boards import board
from support.program import FAULTY, environment, faulty_environment, program_for

STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Wno-overlength-strings", "-Werror"]
PRELOAD = f"{FAULTY.with_name('libas_loader.so')}:{FAULTY}"


@dataclass
class Reproducer:
    source: str
    program: Path

    @property
    def lines(self):
        return self.source.count("\n")

    def run(self, env, *arguments):
        return subprocess.run(
            [program_for(env, self.program), *arguments], env=env, capture_output=True, text=True, timeout=240
        )

    def on(self, driver):
        return self.run(environment(driver))

    def on_faulty(self, switches):
        env = faulty_environment(switches)
        return self.run({**env, "LD_PRELOAD": f"{PRELOAD}:{env.get('LD_PRELOAD', '')}"})


def reproduce(trace, *options, compiler="cc"):
    source, program = trace.with_suffix(".c"), trace.with_suffix("")
    made = board("repro", trace, "-o", source, *options)
    assert made.code == 0, made.err
    command = [compiler, *STRICT, source, "-o", program, "-lOpenCL", "-lpthread"]
    built = subprocess.run(command, capture_output=True, text=True)
    assert (built.returncode, built.stderr) == (0, ""), built.stderr
    return Reproducer(source.read_text(), program)
