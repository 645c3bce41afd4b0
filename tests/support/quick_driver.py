"""The faulty driver around the host driver. It starts in a millisecond, and has the same name on every machine."""

import contextlib
import os
import signal
import subprocess

from support.program import BUILD, FAULTY, PROGRAM, Run, faulty_settings, processes_in_session, run, wait_until

LIBRARY = ["--library", FAULTY.name]


def quick_environment(switches):
    folder = BUILD / "tests/host_driver_as_loader"
    folder.mkdir(exist_ok=True)
    with contextlib.suppress(FileExistsError):
        (folder / "libOpenCL.so.1").symlink_to("../libhost_driver.so")
    inherited = {name: value for name, value in os.environ.items() if name != "CL_DEVICE_TYPE"}
    return {**inherited, "LD_LIBRARY_PATH": f"{folder}:{FAULTY.parent}", **faulty_settings(switches)}


def run_quick(switches, *arguments, **options):
    return run(*LIBRARY, *arguments, env=quick_environment(switches), **options)


class Running:
    """A run that a test can follow line by line and send signals to. It must leave no process behind."""

    def __init__(self, switches, *arguments, **options):
        self.child = subprocess.Popen(
            [PROGRAM, *LIBRARY, *map(str, arguments)],
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **{"env": quick_environment(switches), **options},
        )
        self.out = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.child.__exit__(None, None, None)

    def processes(self):
        return processes_in_session(self.child.pid)

    def reaches(self, start):
        """Reads up to a line that starts so. False if the run ends first."""
        for line in self.child.stdout:
            self.out += line
            if line.startswith(start):
                return True
        return False

    def end(self, number=None):
        if number is not None:
            self.child.send_signal(number)
        self.out += self.child.stdout.read()
        self.child.wait()
        wait_until(lambda: self.processes() == [])
        return Run(self.child.returncode, self.out, "")
