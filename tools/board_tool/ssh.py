"""Runs a job in one SSH connection, with no need of scp or sftp."""

from __future__ import annotations

import math
import re
import subprocess
import tempfile
from collections.abc import Generator
from dataclasses import dataclass

from .download import unpacked
from .job import SCRIPT, Job
from .status import CannotRun, NoAnswer

SSH_FAILED = 255


@dataclass
class Ssh:
    host: str
    options: list[str]
    silence: float

    def lines(self, job: Job) -> Generator[str, None, None]:
        setup = f"mkdir -p {job.stage} && tar xof - -C {job.stage} && exec sh {job.stage}/{SCRIPT}".encode()
        # All that needs quoting goes by stdin, so the login shell may be of any kind.
        remote = f"sh -c 'eval \"$(dd bs=1 count={len(setup)} 2>/dev/null)\"'"
        # Of two settings ssh takes the first, so the user's win.
        command = ["ssh", *self.options, "-T", f"-oConnectTimeout={math.ceil(self.silence)}"]
        command += [f"-oServerAliveInterval={math.ceil(self.silence / 4)}", "-oServerAliveCountMax=3"]
        ended = False
        parts: dict[str, list[str]] = {name: [] for name in job.wanted}
        with tempfile.TemporaryFile() as upload:
            upload.write(setup + job.archive(list(job.files)))
            upload.seek(0)
            with subprocess.Popen([*command, "--", self.host, remote], stdin=upload, stdout=subprocess.PIPE) as ssh:
                try:
                    for data in ssh.stdout or ():
                        line = data.decode(errors="replace").removesuffix("\n")
                        if part := re.search(rf"{job.mark}file (\d+) (.*)", line):
                            parts[job.wanted[int(part[1])]].append(part[2])
                            line = line[: part.start()] + job.mark  # the program's last line may have had no end
                        ended = ended or job.status_in(line) is not None
                        yield line
                    ssh.wait()
                finally:
                    ssh.terminate()
        if ended:
            job.fetched.update({name: unpacked(" ".join(text)) for name, text in parts.items()})
            return
        if ssh.returncode == SSH_FAILED:
            raise NoAnswer(f"the connection to {self.host} failed")
        raise CannotRun(f"the shell on {self.host} ended early with status {ssh.returncode}")
