"""Reproducers, compiled as a driver's maintainer would, and run."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.boards import board
from support.program import FAULTY, environment, faulty_environment, program_for
from support.quick_driver import quick_environment

STRICT = ["-std=gnu11", "-Wall", "-Wextra", "-pedantic", "-Wno-overlength-strings", "-Werror"]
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
            [program_for(env, self.program), *arguments], env=env, capture_output=True, text=True, timeout=120
        )

    def on(self, driver):
        return self.run(environment(driver))

    def on_faulty(self, switches):
        return self.run(behind_the_loader(faulty_environment(switches)))

    def on_quick(self, switches):
        return self.run(behind_the_loader(quick_environment(switches)))


def behind_the_loader(env):
    return {**env, "LD_PRELOAD": f"{PRELOAD}:{env.get('LD_PRELOAD', '')}"}


def without_faults(switches):
    return ",".join(switch for switch in switches.split(",") if ":" not in switch)


def compiled(source, compiler="cc"):
    program = source.with_suffix("")
    command = [compiler, *STRICT, source, "-o", program, "-lOpenCL", "-lpthread"]
    built = subprocess.run(command, capture_output=True, text=True)
    assert (built.returncode, built.stderr) == (0, ""), built.stderr
    return Reproducer(source.read_text(), program)


def reproduce(trace, *options, compiler="cc"):
    made = board("repro", trace, "-o", trace.with_suffix(".c"), *options)
    assert made.code == 0, made.err
    return compiled(trace.with_suffix(".c"), compiler)
