"""Reaches a board with the user's adb. `adb shell` carries binary stdin and an exit status since Android 7."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Generator
from dataclasses import dataclass

from ..status import BadInput, NoAnswer
from .job import Job
from .pipe import Pipe

# Android's shell starts in /, which is read-only. It may write and run programs in /data/local/tmp.
ENTER_WRITABLE_FOLDER = (
    'if [ -d /data/local/tmp ]; then TMPDIR=${TMPDIR:-/data/local/tmp}; fi; export TMPDIR; cd "${TMPDIR:-/tmp}"'
)
# adb shell exits with 1 if the device is not there, and with 0 if it goes away during the command.
NO_CONNECTION = (0, 1)
NETWORK_ADDRESS = re.compile(r"(?!usb:|product:|model:|device:).+:\d+")


@dataclass
class Adb:
    server: list[str]  # adb's options that say where its server is
    serial: str | None  # as for adb -s
    kind: list[str]  # -d for the only USB device, or -e for the only emulator or network device
    silence: float

    def lines(self, job: Job) -> Generator[str, None, None]:
        serial = self.find_device()
        command = ["adb", *self.server, "-s", serial, "shell", "-T"]
        yield from Pipe(serial, command, self.silence, False, ENTER_WRITABLE_FOLDER, NO_CONNECTION).lines(job)

    def find_device(self) -> str:
        """The choice is kept, so that no other device is taken while this one reboots."""
        self.serial = self.serial or (None if self.kind else os.environ.get("ANDROID_SERIAL"))
        if self.serial and NETWORK_ADDRESS.fullmatch(self.serial):
            self.adb("connect", self.serial)  # adb forgets a network device that is away for long
        found = self.adb(*(["-s", self.serial] if self.serial else self.kind), "get-serialno")
        if found.returncode == 0:
            self.serial = self.serial or found.stdout.strip()
            return self.serial
        # adb may first say that it starts its server.
        error = next((line for line in found.stderr.splitlines() if not line.startswith("* ")), "it failed")
        devices = ", ".join(re.findall(r"^(.+)\t", self.adb("devices").stdout, re.MULTILINE))
        if "more than one" in error:
            raise BadInput(f"adb has several devices; choose one of {devices} with -s")
        raise NoAnswer("adb: " + re.sub(r"^(adb|error): ", "", error) + (f"; it has {devices}" if devices else ""))

    def adb(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = ["adb", *self.server, *arguments]
        patience = max(self.silence, 15)  # adb may have to start its server first
        try:
            return subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=patience
            )
        except FileNotFoundError:
            raise BadInput("there is no adb on the PATH: install Android's platform tools (Debian: adb)") from None
        except subprocess.TimeoutExpired:
            raise NoAnswer(f"'{' '.join(command)}' did not end within {patience:g} s") from None
