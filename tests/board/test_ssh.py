"""tools/board ssh, against OpenSSH and Dropbear on loopback. The "board" has busybox alone, and no sftp."""

import contextlib
import os
import random
import signal
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.boards import (
    AWKWARD_ARGUMENTS,
    BOARD,
    ON_HOST_DRIVER,
    QUICK,
    SHOW_ARGUMENTS,
    board,
    board_in_background,
    busybox_only,
    finished,
    prove,
    read_until,
    shown_arguments,
    started,
    stream,
    untimed,
)
from support.program import BUILD, CACHE, PROGRAM, require, run, script, wait_until

SSHD = CACHE / "board/sshd"
DROPBEAR = Path("/usr/sbin/dropbear")
KEYGEN = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f"]
ENDLESS = [*ON_HOST_DRIVER, "flags_errors", "--repeat", "1000000000"]


@dataclass
class Server:
    ssh: list  # the words of tools/board up to the program
    home: Path
    pid: int

    def leftovers(self):
        return list((self.home / "tmp").iterdir())

    def freeze(self):
        """Stops all that the server has started, and returns their ids. Short-lived ones may be gone already."""
        found = [self.pid]
        for pid in found:
            with contextlib.suppress(ProcessLookupError, FileNotFoundError):
                if pid != self.pid:
                    os.kill(pid, signal.SIGSTOP)
                found += map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
        return found[1:]


def signal_each(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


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


@pytest.fixture
def server(tmp_path, request):
    home, log = tmp_path / "home", tmp_path / "log"
    for folder in (home, home / "tmp", home / ".ssh"):
        folder.mkdir(mode=0o700)
    (home / ".bashrc").write_text(f"echo Welcome; export TMPDIR=~/tmp PATH={busybox_only(home / 'bin')}\n")
    subprocess.run([*KEYGEN, home / "user"], check=True)
    (home / "user.pub").rename(home / ".ssh/authorized_keys").chmod(0o600)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    ssh = ["ssh", "-F", "none", "-p", port, "-i", home / "user", "-oIdentitiesOnly=yes", "-o", "BatchMode=yes"]
    ssh += ["-o", f"UserKnownHostsFile={home}/known", "-oStrictHostKeyChecking=accept-new", "-oLogLevel=error"]
    ssh += ["-oKexAlgorithms=curve25519-sha256", "board@127.0.0.1"]
    command, ready = getattr(request, "param", openssh)(home, f"127.0.0.1:{port}")
    with log.open("w") as errors, started(*command, env=accounts(home), stderr=errors) as daemon:
        wait_until(lambda: daemon.poll() is not None or ready in log.read_text())
        assert daemon.poll() is None, log.read_text()
        yield Server(ssh, home, daemon.pid)


@pytest.mark.parametrize("server", [openssh, dropbear], indirect=True)
def test_the_output_is_that_of_a_local_run_and_nothing_stays(server, tmp_path):
    done = board(*server.ssh, PROGRAM, *ON_HOST_DRIVER, *QUICK)
    assert (done.code, untimed(done.out), done.err) == (0, untimed(run(*ON_HOST_DRIVER, *QUICK).out), "")
    assert prove(done.out, tmp_path).returncode == 0
    assert server.leftovers() == []


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["--list", *QUICK], 0), (["--require", "*", *ON_HOST_DRIVER, *QUICK], 1), (["--bad"], 2), (["--library=/x"], 3)],
)
def test_the_status_and_stderr_are_the_programs(server, arguments, status):
    done, local = board(*server.ssh, PROGRAM, *arguments), run(*arguments)
    assert done.code == local.code == status
    assert done.out.splitlines()[-1:] == local.out.splitlines()[-1:] and done.err.startswith(local.err)


@pytest.mark.parametrize("server", [openssh, dropbear], indirect=True)
def test_arguments_arrive_unchanged(server, tmp_path):
    done = board(*server.ssh, script(tmp_path / "it's a $name", SHOW_ARGUMENTS), *AWKWARD_ARGUMENTS)
    assert (done.code, shown_arguments(done.out)) == (0, AWKWARD_ARGUMENTS)


@pytest.mark.parametrize("server", [openssh, dropbear], indirect=True)
def test_files_come_back_and_a_missing_one_is_named(server, tmp_path):
    content = random.Random(1).randbytes(300001)
    (server.home / "content").write_bytes(content)
    (desk := tmp_path / "desk").mkdir()
    (desk / "absent").write_text("older")
    program = script(tmp_path / "write", '#!/bin/sh\ncp content "it\'s a trace"; : >empty; printf done\n')
    wanted = ["--fetch", "it's a trace", "--fetch", server.home / "empty", "--fetch", "absent"]
    done = board(*server.ssh, *wanted, program, cwd=desk)
    assert (done.code, done.out) == (2, "done\n") and "cannot fetch 'absent'" in done.err
    fetched = {file.name: file.read_bytes() for file in desk.iterdir()}
    assert fetched == {"it's a trace": content, "empty": b"", "absent": b"older"}


def test_dir_copy_and_env(server, tmp_path):
    folder = server.home / "it's größer"
    (tmp_path / "known.txt").write_text("migrate_images,Skip\n")
    options = ["--dir", folder, "--copy", tmp_path / "known.txt", "--env", "CL_DEVICE_TYPE=host memory 1"]
    done = board(*server.ssh, *options, PROGRAM, *ON_HOST_DRIVER, *QUICK, "--expect=known.txt", "--output=run.tap")
    assert "--expect" in done.results["migrate_images"].reason and "# device: host memory 1" in done.out
    assert sorted(os.listdir(folder)) == ["clmemtest", "known.txt", "run.tap"]
    assert (folder / "run.tap").read_text() == done.out


@pytest.mark.parametrize(
    ("output", "status"),
    [("", 3), (stream(("map_read", "pass")).partition("# end")[0], 3), (stream(("map_read", "fail")), 1)],
    ids=["nothing", "short", "failure"],
)
def test_status_0_on_the_board_is_not_enough(server, tmp_path, output, status):
    assert board(*server.ssh, script(tmp_path / "clmemtest", f"#!/bin/sh\nprintf '{output}'\n")).code == status


def test_a_program_for_another_machine_gets_a_hint(server, tmp_path):
    done = board(*server.ssh, script(tmp_path / "clmemtest", "#!/lib/ld-linux-elsewhere.so\n"))
    assert done.code == 127 and "is it built for this board" in done.err


def test_a_refused_login_bails_out(server):
    (server.home / ".ssh/authorized_keys").write_text("")
    done = board(*server.ssh, PROGRAM)
    assert (done.code, done.out.split()[:2]) == (3, ["Bail", "out!"]) and "Permission denied" in done.err


def test_a_frozen_board_ends_the_run_and_the_test_is_named(server):
    with board_in_background(*server.ssh, "--silence", 2, PROGRAM, *ENDLESS) as tool:
        out = read_until(tool.stdout, "# run: flags_errors")
        frozen = server.freeze()
        try:
            done = finished(tool, out)
        finally:
            signal_each(frozen, signal.SIGCONT)
    assert done.code == 3 and "not ok 1 flags_errors\nBail out! " in done.out and "during flags_errors" in done.err


def test_stopping_the_tool_stops_the_program(server):
    with board_in_background(*server.ssh, PROGRAM, *ENDLESS) as tool:
        read_until(tool.stdout, "# run: flags_errors")
        assert server.leftovers()
        tool.terminate()
        assert tool.wait() == 130
    wait_until(lambda: not server.leftovers())


@pytest.mark.parametrize("on_disk", [True, False])
def test_reboots_go_on_from_the_output_file(server, tmp_path, on_disk):
    journal, died = tmp_path / "run.tap", tmp_path / "died"
    arguments = [*ON_HOST_DRIVER, *QUICK, "--output", journal, "--resume"]
    first = run(*arguments).out
    journal.write_text(first[: first.index("ok 2")])
    # The first time it shows a run up to the middle of a test, and waits for the connection to be cut.
    program = f'#!/bin/sh\n[ -e {died} ] && exec {PROGRAM} "$@"\ncat {journal}\nexec sleep 600\n'
    reset = f"touch {died}" + ("" if on_disk else f"; rm {journal}")
    options = ["--reboots", 1, "--reset", reset, script(tmp_path / "clmemtest", program)]
    with board_in_background(*server.ssh, *options, *arguments) as tool:
        read_until(tool.stderr, "# run: flags_errors")
        signal_each(server.freeze(), signal.SIGKILL)
        done = finished(tool)
    if on_disk:
        assert (done.code, done.out, done.named("fail")) == (1, journal.read_text(), ["flags_errors"])
    else:
        assert done.code == 3 and "during flags_errors, and the next run did not go on from there" in done.out


def test_meson_test_runs_on_the_board(server, tmp_path):
    # The program is linked anew from the objects of the test build, which saves compiling it.
    inputs = subprocess.check_output(["ninja", "-C", BUILD, "-t", "inputs", "clmemtest"], text=True).split()
    objects = [str(BUILD / name) for name in inputs if name.endswith(".o")]
    (tmp_path / "meson.build").write_text(
        "project('wrapped', 'cpp')\n"
        f"test('clmemtest', executable('clmemtest', objects: {objects}, link_language: 'cpp'), protocol: 'tap')\n"
    )
    (tmp_path / "board.ini").write_text(
        f"[binaries]\ncpp = 'g++'\nexe_wrapper = {[*BOARD, *map(str, server.ssh)]}\n"
        "[properties]\nneeds_exe_wrapper = true\n"
        "[host_machine]\nsystem = 'linux'\ncpu_family = 'x86_64'\ncpu = 'x86_64'\nendian = 'little'\n"
    )

    def meson(*arguments):
        return subprocess.run(["meson", *arguments], cwd=tmp_path, capture_output=True, text=True)

    setup = meson("setup", "build", "--cross-file", "board.ini")
    assert setup.returncode == 0, setup.stdout
    logins = (tmp_path / "log").read_text().count("Accepted publickey")
    arguments = " ".join([*ON_HOST_DRIVER, *QUICK])
    good = meson("test", "-C", "build", f"--test-args={arguments}")
    assert good.returncode == 0 and "2 subtests passed" in good.stdout, good.stdout
    bad = meson("test", "-C", "build", f"--test-args={arguments} --require '*'")
    assert bad.returncode == 1 and "migrate_images" in bad.stdout, bad.stdout
    assert (tmp_path / "log").read_text().count("Accepted publickey") == logins + 2
