"""Boards for tools/board to connect to: the real OpenSSH, Dropbear and adbd, on loopback."""

import contextlib
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from support.boards import BUSYBOX, busybox_only, started
from support.program import BUILD, CACHE, require, script, wait_until

SSHD = CACHE / "board/sshd"
DROPBEAR = Path("/usr/sbin/dropbear")
KEYGEN = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f"]
ADB_RELEASE = CACHE / "adb"


def descendants(pid, stop=False):
    """With `stop`, each is stopped before its children are listed, so that none escapes. Some may be gone already."""
    found = [pid]
    for parent in found:
        with contextlib.suppress(ProcessLookupError, FileNotFoundError):
            if stop and parent != pid:
                os.kill(parent, signal.SIGSTOP)
            for thread in Path(f"/proc/{parent}/task").iterdir():
                found += map(int, (thread / "children").read_text().split())
    return found[1:]


def signal_each(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


@dataclass
class Server:
    words: list  # of tools/board, up to the program
    other_words: list  # the same for a command that takes --ssh or --adb
    cwd: Path  # where a program runs without --dir
    tmp: Path
    pid: int

    def leftovers(self):
        return list(self.tmp.glob("clmemtest.*"))

    def freeze(self):
        """Stops all that the server has started, and returns their ids."""
        return descendants(self.pid, stop=True)

    def reboot(self):
        signal_each(self.freeze(), signal.SIGKILL)


def accounts(home):
    """The environment of a server that knows the user "board", and none of this machine's."""
    (home / "passwd").write_text(
        f"board:x:{os.getuid()}:{os.getgid()}::{home}:/bin/bash\nsshd:x:65534:65534::/:/bin/false\n"
    )
    (home / "group").write_text(f"board:x:{os.getgid()}:\n")
    return {
        "LD_PRELOAD": "libnss_wrapper.so",
        "NSS_WRAPPER_PASSWD": home / "passwd",
        "NSS_WRAPPER_GROUP": home / "group",
    }


def openssh(home, address):
    require(SSHD.exists(), "sshd")
    subprocess.run([*KEYGEN, home / "host"], check=True)
    (home / "config").write_text(
        f"ListenAddress {address}\nHostKey {home}/host\nPidFile none\nStrictModes no\nAuthenticationMethods publickey\n"
    )
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # as root, sshd insists on this empty folder
    return [SSHD, "-D", "-e", "-f", home / "config"], "listening"


def dropbear(home, address):
    require(DROPBEAR.exists(), "dropbear")
    subprocess.run(["dropbearkey", "-t", "ed25519", "-f", home / "host"], check=True, capture_output=True)
    return [DROPBEAR, "-F", "-E", "-s", "-r", home / "host", "-p", address, "-P", home / "pid"], "Not backgrounding"


@contextlib.contextmanager
def ssh_server(folder, kind=openssh):
    """Its board has busybox alone, and no sftp. The server's log is folder/log."""
    home, log = folder / "home", folder / "log"
    for new in (home, home / "tmp", home / ".ssh"):
        new.mkdir(mode=0o700)
    (home / ".bashrc").write_text(f"echo Welcome; export TMPDIR=~/tmp PATH={busybox_only(home / 'bin')}\n")
    subprocess.run([*KEYGEN, home / "user"], check=True)
    (home / "user.pub").rename(home / ".ssh/authorized_keys").chmod(0o600)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = ["IdentitiesOnly=yes", "BatchMode=yes", f"UserKnownHostsFile={home}/known", "LogLevel=error"]
    settings += ["StrictHostKeyChecking=accept-new", "KexAlgorithms=curve25519-sha256"]
    words = ["ssh", "-F", "none", "-p", port, "-i", home / "user", "-o", settings[0]]
    words += [*(f"-o{setting}" for setting in settings[1:]), "board@127.0.0.1"]
    settings += [f"Port={port}", f"IdentityFile={home}/user"]
    other_words = ["--ssh", "board@127.0.0.1", *(f"--ssh-option={setting}" for setting in settings)]
    command, ready = kind(home, f"127.0.0.1:{port}")
    with log.open("w") as errors, started(*command, env=accounts(home), stderr=errors) as daemon:
        wait_until(lambda: daemon.poll() is not None or ready in log.read_text())
        assert daemon.poll() is None, log.read_text()
        yield Server(words, other_words, home, home / "tmp", daemon.pid)


def from_adb_release(name):
    (loader,) = ADB_RELEASE.glob("usr/lib/*-linux-gnu*/ld-linux*.so.*")
    libraries = f"{loader.parent}:{loader.parent}/android"
    return [loader, "--library-path", libraries, ADB_RELEASE / "usr/lib/android-sdk/platform-tools" / name]


@dataclass
class AdbNetwork:
    """A network namespace with adb's server. Its folder `path` has an `adb` that runs in it."""

    folder: Path
    enter: list
    devices: list = field(default_factory=list)

    @property
    def path(self):
        return self.folder / "path"

    def adb(self, *arguments):
        return subprocess.run([self.path / "adb", *arguments], capture_output=True, text=True).stdout

    def add_device(self):
        device = AndroidDevice(self, 6000 + len(self.devices))
        self.devices.append(device)
        device.power_on()
        assert "connected" in self.adb("connect", device.serial)
        return device


@contextlib.contextmanager
def adb_network(folder):
    tools = all(map(shutil.which, ("bwrap", "mksh", "toybox", "ip")))
    require(tools and (ADB_RELEASE / ".complete").exists(), "adb, bubblewrap, mksh, toybox or ip")
    settings = ["env", f"HOME={folder}", "ADB_MDNS=0", "ADB_USB=0", "ADB_EMU=0"]
    adb = shlex.join(map(str, [*settings, *from_adb_release("adb")]))
    unshare = ["unshare", "--user", "--map-root-user", "--net"]
    with started(*unshare, "sh", "-c", f"ip link set lo up && exec {adb} server nodaemon") as server:
        wait_until(lambda: server.poll() is not None or listens(server.pid, 5037))
        assert server.poll() is None
        network = AdbNetwork(folder, ["nsenter", f"--target={server.pid}", "--user", "--preserve-credentials", "--net"])
        network.path.mkdir()
        script(network.path / "adb", f'#!/bin/sh\nexec {shlex.join(network.enter)} {adb} "$@"\n')
        try:
            yield network
        finally:
            for device in network.devices:
                device.cut_power()


def listens(pid, port):
    """Whether the port is open in the process's network namespace, and that is not ours."""
    with contextlib.suppress(OSError):
        if os.readlink(f"/proc/{pid}/ns/net") != os.readlink("/proc/self/ns/net"):
            rows = [row.split() for table in Path(f"/proc/{pid}/net").glob("tcp*") for row in table.open()]
            return any(row[1].endswith(f":{port:04X}") and row[3] == "0A" for row in rows)
    return False


class AndroidDevice(Server):
    """adbd in a root that is like Android's: read-only, with mksh and toybox, and /data/local/tmp to write in."""

    def __init__(self, network, port):
        self.network, self.port, self.serial = network, port, f"127.0.0.1:{port}"
        data, self.commands = network.folder / f"data{port}", network.folder / f"bin{port}"
        super().__init__(["adb"], ["--adb", self.serial], data, data, pid=0)
        data.mkdir()
        self.commands.mkdir()
        toybox = shutil.which("toybox")
        programs = dict.fromkeys(["dd", "gzip", "tr"], BUSYBOX)  # Android builds these into toybox, and Debian does not
        programs |= dict.fromkeys(subprocess.check_output(toybox, text=True).split(), toybox)
        for name, program in {**programs, "sh": shutil.which("mksh")}.items():
            (self.commands / name).symlink_to(os.path.realpath(program))

    def power_on(self):
        root = ["--dev", "/dev", "--proc", "/proc", "--symlink", "system/bin", "/bin"]
        for shown in ("/usr", "/lib", "/lib64", ADB_RELEASE, BUILD):
            root += ["--ro-bind-try", shown, shown]
        root += ["--ro-bind", self.commands, "/system/bin", "--bind", self.network.folder, self.network.folder]
        root += ["--bind", self.tmp, "/data/local/tmp", "--remount-ro", "/", "--chdir", "/"]
        settings = ["--clearenv", "--setenv", "PATH", "/system/bin", "--setenv", "ADBD_PORT", self.port]
        command = [*self.network.enter, sys.executable, Path(__file__).with_name("isolated.py")]
        command += ["bwrap", "--unshare-pid", "--die-with-parent", *root, *settings, *from_adb_release("adbd")]
        self.process = subprocess.Popen([*map(str, command)], stdin=subprocess.DEVNULL)
        self.pid = self.process.pid
        wait_until(lambda: self.process.poll() is not None or listens(self.pid, self.port))
        assert self.process.poll() is None

    def cut_power(self):
        # The first process of a PID namespace ends only after all others have, and bwrap after that.
        signal_each(descendants(self.pid)[:1] if self.process.poll() is None else [], signal.SIGKILL)
        self.process.wait()

    def reboot(self):
        self.cut_power()
        self.power_on()


@contextlib.contextmanager
def board_server(kind, folder, monkeypatch):
    """The kind is "openssh", "dropbear" or "adbd"."""
    if kind == "adbd":
        with adb_network(folder) as network:
            monkeypatch.setenv("PATH", str(network.path), prepend=os.pathsep)
            monkeypatch.delenv("ANDROID_SERIAL", raising=False)
            yield network.add_device()
    else:
        with ssh_server(folder, {"openssh": openssh, "dropbear": dropbear}[kind]) as server:
            yield server
