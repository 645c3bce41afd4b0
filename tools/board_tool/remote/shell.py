"""Finds a shell on a serial console and asks it things, over a line that may lose or change characters."""

from __future__ import annotations

import os
import re
import secrets
import time
from itertools import count

from ..console import KERNEL_STAMP
from ..status import CannotRun, NoAnswer
from .port import Port

INTERRUPT, ERASE_LINE = "\x03", "\x15"
FIRST_TIMEOUT = 4  # seconds
QUIET = 1.2  # seconds: longer than a step of a boot loader's countdown, which any key would stop
PROMPT = re.compile(r"([#$]|login:|assword:)$")


class Shell:
    def __init__(self, port: Port, silence: float) -> None:
        self.port = port
        self.silence = silence
        self.tag = ""

    def timeout(self, failures: int) -> float:
        """Short at first, since the line may have lost the command. It doubles with each failure, up to --silence."""
        return min(self.silence, min(self.silence / 4, FIRST_TIMEOUT) * (1 << failures))

    def type(self, command: str) -> None:
        """Types a command, which answers by calling `reply TEXT`.

        An answer holds the result of 6*7, so that neither the command's echo nor a boot loader's `echo` looks like one.
        """
        name = secrets.token_hex(3)
        self.tag = name
        self.port.send(f'{ERASE_LINE}( reply() {{ echo {name}:$((6*7)) "$*" {name}; }}; {command} )\r')

    def answer(self, seconds: float) -> str | None:
        deadline = time.monotonic() + seconds
        while (line := self.port.read_line(deadline)) is not None:
            if (answer := self.answer_in(line)) is not None:
                return answer
        return None

    def answer_in(self, line: str) -> str | None:
        """An answer starts and ends with the tag, since its line may be truncated or run on into an echo."""
        match = re.search(rf"{self.tag}:42 (.*?) {self.tag}", line)
        return match[1] if match else None

    def interrupt(self) -> None:
        self.port.send(INTERRUPT)
        self.answer(0.2)  # the terminal discards input that comes right after Ctrl-C

    def ask(self, command: str, characters: int = 0) -> str:
        """What a command prints, on one line, of up to so many characters. It may be run more than once."""
        asked = time.monotonic()
        for failures in count():
            self.type(f"reply $({{ {command}; }} 2>&1 </dev/null)")
            if (answer := self.answer(self.timeout(failures) + 10 * characters / self.port.baud)) is not None:
                return answer
            self.interrupt()
            silent = time.monotonic() - max(asked, self.port.last_received)
            if self.silence <= max(silent, self.timeout(failures)):
                break
        raise NoAnswer(f"the shell on {self.port.name} stopped answering")

    def wait_for_quiet(self, deadline: float) -> None:
        """Waits for a pause in the output. Kernel messages are ignored: they may never stop, and no key stops them."""
        last = time.monotonic()
        while (now := time.monotonic()) < min(deadline, last + (0.2 if PROMPT.search(self.port.prompt()) else QUIET)):
            came = self.port.receive()
            heard = [line for line in [*self.port.lines, self.port.prompt()] if line]
            if came and not any(KERNEL_STAMP.search(line) for line in heard) and not self.port.prompt().startswith("["):
                last = now
            self.port.lines.clear()

    def find(self, user: str | None, seconds: float) -> None:
        """Waits until a shell answers, and logs in on the way if asked to."""
        deadline = time.monotonic() + seconds
        pressed_enter = False
        logins = failures = 0
        while time.monotonic() < deadline:
            self.wait_for_quiet(deadline)
            prompt = self.port.prompt()
            self.port.take_unread()
            if prompt.endswith("login:"):
                if user is None:
                    raise CannotRun(f"{self.port.name} asks for a login: give --login USER")
                if (logins := logins + 1) > 2:
                    raise CannotRun(f"the login as {user} was refused: check BOARD_PASSWORD")
                self.port.send(f"{user}\r")
            elif prompt.endswith("assword:"):
                self.port.send((os.environ.get("BOARD_PASSWORD", "") if logins else "") + "\r")
            elif pressed_enter or PROMPT.search(prompt):
                self.type("reply here")
                if self.answer(min(2 + failures, self.timeout(failures))) is not None:
                    return
                pressed_enter, failures = False, failures + 1
            else:
                self.port.send(f"{ERASE_LINE}\r")
                pressed_enter = True
        raise NoAnswer(f"no shell answers on {self.port.name} at {self.port.baud} baud")
