"""tools/test itself, with stand-ins for apt and for the build."""

import os
import shutil
import signal
import subprocess

from support.program import ROOT, processes_in_session, script, wait_until

STAND_INS = {
    # What the build needs is installed, and all else is missing.
    "dpkg-query": 'case "$*" in *g++|*meson|*ninja-build|*opencl-c-headers|*libgtest-dev) echo installed ;; esac',
    "sudo": 'exec "$@"',
    "meson": "true",
    "ninja": 'echo >"$HOME/building"; sleep 10000',
    "apt-get": 'read -r _ <"$HOME/building"; echo "apt: no network"; exit 100',
}


def test_build_stops_when_an_install_fails(tmp_path):
    tools = shutil.copytree(ROOT / "tools", tmp_path / "tools")
    (tmp_path / "bin").mkdir()
    for name, text in STAND_INS.items():
        script(tmp_path / "bin" / name, f"#!/bin/sh\n{text}\n")
    os.mkfifo(tmp_path / "building")  # holds apt until the build has started
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "HOME": str(tmp_path)}
    with open(tmp_path / "log", "w") as log:
        child = subprocess.Popen([tools / "test"], env=env, stderr=log, start_new_session=True)
    try:
        assert child.wait(timeout=300) == 100 and "apt: no network" in (tmp_path / "log").read_text()
        wait_until(lambda: processes_in_session(child.pid) == [])
    finally:
        for pid in processes_in_session(child.pid):
            os.kill(pid, signal.SIGKILL)
