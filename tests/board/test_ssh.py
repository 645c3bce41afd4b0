"""What only tools/board ssh does."""

import subprocess

import pytest
from support.boards import BOARD, ON_HOST_DRIVER, QUICK, board
from support.program import BUILD, PROGRAM
from support.servers import ssh_server


@pytest.fixture
def server(tmp_path):
    with ssh_server(tmp_path) as server:
        yield server


def test_a_refused_login_bails_out(server):
    (server.cwd / ".ssh/authorized_keys").write_text("")
    done = board(*server.words, PROGRAM)
    assert (done.code, done.out.split()[:2]) == (3, ["Bail", "out!"]) and "Permission denied" in done.err


@pytest.mark.exhaustive
def test_meson_test_runs_on_the_board(server, tmp_path):
    # The program is linked anew from the objects of the test build, which saves compiling it.
    inputs = subprocess.check_output(["ninja", "-C", BUILD, "-t", "inputs", "clmemtest"], text=True).split()
    objects = [str(BUILD / name) for name in inputs if name.endswith(".o")]
    (tmp_path / "meson.build").write_text(
        "project('wrapped', 'cpp')\n"
        f"test('clmemtest', executable('clmemtest', objects: {objects}, link_language: 'cpp'), protocol: 'tap')\n"
    )
    (tmp_path / "board.ini").write_text(
        f"[binaries]\ncpp = 'g++'\nexe_wrapper = {[*BOARD, *map(str, server.words)]}\n"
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
