"""A shell on a terminal, behind a serial line that a test can damage."""

import os
import select
import threading
import tty
from contextlib import contextmanager

from support.boards import BUSYBOX, busybox_only, started


def unchanged(data):
    return data


@contextmanager
def console(folder, command="exec sh -i", to_board=unchanged, from_board=unchanged):
    """Yields the name of a port, with `command` running on its far end."""
    (folder / "tmp").mkdir()
    environment = {"PATH": str(busybox_only(folder / "bin")), "HOME": folder, "TMPDIR": folder / "tmp", "PS1": "~ # "}
    (near, port), (far, terminal) = os.openpty(), os.openpty()
    tty.setraw(port)
    stop = threading.Event()

    def carry(source, target, change):
        while not stop.is_set():
            if select.select([source], [], [], 0.05)[0]:
                os.write(target, change(os.read(source, 4096)))

    ways = [(near, far, to_board), (far, near, from_board)]
    wires = [threading.Thread(target=carry, args=way, daemon=True) for way in ways]
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with started(BUSYBOX, "setsid", "-c", "sh", "-c", command, env=environment, cwd=folder, **streams):
        for wire in wires:
            wire.start()
        try:
            yield os.ttyname(port)
        finally:
            stop.set()
            for wire in wires:
                wire.join(1)
            for descriptor in (near, port, far, terminal):
                os.close(descriptor)
