"""Reaches a board with the user's ssh. The board needs neither scp nor sftp."""

from __future__ import annotations

import math

from .job import Transport
from .pipe import Pipe


def ssh_transport(host: str, options: list[str], silence: float) -> Transport:
    # Of two settings ssh takes the first, so the user's win. The timing is left to ssh, which may ask for a password.
    command = ["ssh", *options, "-T", f"-oConnectTimeout={math.ceil(silence)}"]
    command += [f"-oServerAliveInterval={math.ceil(silence / 4)}", "-oServerAliveCountMax=3", "--", host]
    return Pipe(host, command, silence, detects_silence=True).lines
