"""tools/board serial, against a shell on a terminal behind a line that can be made to go wrong."""

import os
import random
import subprocess
import sys
import threading

import pytest
from support.boards import (
    AWKWARD_ARGUMENTS,
    BOARD,
    BUSYBOX,
    ON_HOST_DRIVER,
    QUICK,
    SHOW_ARGUMENTS,
    board,
    board_in_background,
    finished,
    read_until,
    shown_arguments,
    stripped_program,
    untimed,
)
from support.program import PROGRAM, run, script, wait_until
from support.serial_line import console

from .streams import stream

BOOT_LOADER = 'for i in 4 3 2 1; do printf "Hit any key to stop autoboot: $i"; read -t 0.5 -n 1 && exec sleep 600; done'
LOGIN = """
while printf 'board login: ' && read -r user && printf 'Password: ' && read -r password; do
  [ "$user:$password" = root:secret ] && exec sh -i
  echo Login incorrect
done"""


def test_a_run_through_a_boot_loader_and_a_login_prompt(tmp_path):
    program = stripped_program(tmp_path)
    with console(tmp_path, BOOT_LOADER + LOGIN) as port:
        options = ["--login", "root", "--capture", tmp_path / "capture", port, program]
        done = board("serial", *options, *ON_HOST_DRIVER, *QUICK, env={**os.environ, "BOARD_PASSWORD": "secret"})
    assert (done.code, untimed(done.out)) == (0, untimed(run(*ON_HOST_DRIVER, *QUICK).out))
    assert board("log", tmp_path / "capture").out == done.out
    assert os.listdir(tmp_path / "tmp") == []


@pytest.mark.parametrize(("options", "cause"), [([], "give --login USER"), (["--login", "root"], "BOARD_PASSWORD")])
def test_a_login_that_cannot_work_is_named(tmp_path, options, cause):
    with console(tmp_path, LOGIN) as port:
        done = board("serial", *options, port, script(tmp_path / "show", SHOW_ARGUMENTS))
    assert done.code == 3 and cause in done.err


def test_arguments_stderr_and_status_arrive_unchanged(tmp_path):
    program = script(tmp_path / "it's größer", SHOW_ARGUMENTS + "echo oh dear >&2; exit 42\n")
    with console(tmp_path) as port:
        done = board("serial", "--dir", "a\tfolder's name", port, program, *AWKWARD_ARGUMENTS)
    assert (done.code, shown_arguments(done.out)) == (42, AWKWARD_ARGUMENTS) and done.err.endswith("\noh dear\n")
    assert os.listdir(tmp_path / "a\tfolder's name") == [program.name]


def test_a_damaged_upload_is_sent_again(tmp_path):
    payload = tmp_path / "payload"
    payload.write_bytes(random.Random(1).randbytes(30000))
    # Each strikes once: a changed character, lost lines, an end of file, and a garbled start of the program.
    faults = [(b"\r#A", b"\r#B"), (b"\r#", b""), (b"\r#C", b"\r\x04"), (b"/.run ", b"/.ran ")]

    def to_board(data):
        for old, new in faults[:]:
            if old in data and (new or data.count(old) > 2):
                faults.remove((old, new))
                return data.replace(old, new)
        return data

    with console(tmp_path, to_board=to_board) as port:
        program = script(tmp_path / "show", SHOW_ARGUMENTS)
        done = board("serial", "--dir", "kept", "--copy", payload, port, program, "ran")
    assert (done.code, shown_arguments(done.out)) == (0, ["ran"]) and "arrived damaged" in done.err
    assert (tmp_path / "kept/payload").read_bytes() == payload.read_bytes()
    assert (b"/.run ", b"/.ran ") not in faults


@pytest.mark.exhaustive
def test_a_slow_board_gets_all_of_the_silence_to_answer(tmp_path):
    # More than the first patience, in a command that is killed and run again each time that it is too late.
    slow = f'#!/bin/sh\nsleep 6; exec {BUSYBOX} mkdir "$@"\n'
    with console(tmp_path, "exec /bin/dash -i") as port:
        (tmp_path / "bin/mkdir").unlink()
        script(tmp_path / "bin/mkdir", slow)
        done = board("serial", "--silence", 20, port, script(tmp_path / "show", SHOW_ARGUMENTS), "ran")
    assert (done.code, shown_arguments(done.out)) == (0, ["ran"])


def test_a_file_comes_back_whole_over_a_line_that_damages_it(tmp_path):
    content = random.Random(1).randbytes(40001)
    (tmp_path / "content").write_bytes(content)
    (desk := tmp_path / "desk").mkdir()
    program = script(tmp_path / "write", '#!/bin/sh\ncp ../content "it\'s a trace"; : >empty; exit 1\n')
    # Each strikes once: a changed character in a piece, and a request for another piece than was meant.
    changes = {"from": [b" H4sI", b" H4sJ"], "to": [b"n=16;", b"n=17;"]}

    def damaging(way):
        return lambda data: data.replace(*changes.pop(way)) if way in changes and changes[way][0] in data else data

    with console(tmp_path, to_board=damaging("to"), from_board=damaging("from")) as port:
        wanted = ["--fetch", "it's a trace", "--fetch", "empty"]
        done = board("serial", "--dir", "kept", *wanted, port, program, cwd=desk)
        missing = board("serial", "--dir", "kept", "--fetch", "none", port, program, cwd=desk)
    assert done.code == 1 and "came back damaged" in done.err
    assert {file.name: file.read_bytes() for file in desk.iterdir()} == {"it's a trace": content, "empty": b""}
    assert missing.code == 2 and "cannot fetch 'none'" in missing.err and "no such file" in missing.err


def test_a_line_that_always_garbles_runs_nothing(tmp_path):
    with console(tmp_path, to_board=lambda data: data.replace(b"#H4sI", b"#H4sJ")) as port:
        done = board("serial", port, script(tmp_path / "touch", "#!/bin/sh\n: >ran\n"))
    assert done.code == 3 and "the upload fails its checksum" in done.err and not (tmp_path / "ran").exists()


def test_a_failure_that_the_line_makes_a_pass_of_is_caught(tmp_path):
    program = script(tmp_path / "clmemtest", f"#!/bin/sh\nprintf '{stream(('map_read', 'fail'))}'\n")
    with console(tmp_path, from_board=lambda data: data.replace(b"not ok", b"ok")) as port:
        done = board("serial", port, program)
    assert done.code == 3 and "Bail out! the results do not match" in done.out


@pytest.mark.exhaustive
def test_a_quiet_test_is_not_a_dead_board_but_endless_noise_is(tmp_path):
    dead = threading.Event()
    start = stream(("map_read", "pass"), ("map_write", "pass")).partition("ok 2")[0].partition("ok 1")
    text = f"#!/bin/sh\nprintf '{start[0]}'; sleep 4; printf 'ok 1{start[2]}'; while sleep 0.2; do echo; done\n"
    noise = b"[   99.000000] rcu: INFO: rcu_sched self-detected stall on CPU\r\n"
    program = script(tmp_path / "clmemtest", text)
    line = console(tmp_path, from_board=lambda data: noise if dead.is_set() else data)
    with line as port, board_in_background("serial", "--silence", 3, port, program) as tool:
        out = read_until(tool.stdout, "# run: map_write")
        dead.set()
        done = finished(tool, out)
    assert done.code == 3 and "\nok 1 map_read\n" in done.out and "# console: [   99.000000] rcu" in done.out
    assert done.out.endswith("not ok 2 map_write\nBail out! the board was silent for 3 s during map_write\n")


def test_stopping_the_tool_stops_the_program(tmp_path):
    endless = [stripped_program(tmp_path), *ON_HOST_DRIVER, "flags_errors", "--repeat", "1000000000"]
    with console(tmp_path) as port, board_in_background("serial", port, *endless) as tool:
        read_until(tool.stdout, "# run: flags_errors")
        second = board("serial", port, endless[0])
        assert second.code == 3 and "another program has it" in second.err
        tool.terminate()
        assert tool.wait() == 130
        wait_until(lambda: not os.listdir(tmp_path / "tmp"))


@pytest.mark.parametrize(
    ("command", "options", "cause"),
    [
        ("exec sleep 600", ["--silence", 2], "no shell answers on"),
        ("rm bin/base64; exec /bin/dash -i", [], "the board lacks these commands: base64"),
        ("exec sh -i", ["--dir", "show/below"], "cannot make a folder; choose one with --dir"),
    ],
)
def test_an_unfit_board_is_named(tmp_path, command, options, cause):
    with console(tmp_path, command) as port:
        done = board("serial", *options, port, script(tmp_path / "show", SHOW_ARGUMENTS))
    assert done.code == 3 and done.out.startswith("Bail out! ") and cause in done.err


def test_a_run_with_quiet_arrives_unchanged(tmp_path):
    arguments = [*ON_HOST_DRIVER, *QUICK, "--quiet"]
    with console(tmp_path) as port:
        done = board("serial", port, script(tmp_path / "clmemtest", f'#!/bin/sh\nexec {PROGRAM} "$@"\n'), *arguments)
    assert (done.code, done.out) == (0, run(*arguments).out)


def test_a_missing_port_is_named(tmp_path):
    done = board("serial", tmp_path / "ttyUSB9", BOARD[1])
    assert (done.code, done.err) == (3, f"board: cannot open {tmp_path}/ttyUSB9: No such file or directory\n")


def test_only_serial_needs_pyserial(tmp_path):
    bare = [sys.executable, "-E", "-S", BOARD[1]]
    tap = stream(("map_read", "pass"))
    assert subprocess.run([*bare, "log", "-"], input=tap, capture_output=True, text=True).stdout == tap
    done = subprocess.run([*bare, "serial", tmp_path / "port", BOARD[1]], capture_output=True, text=True)
    assert done.returncode == 2 and "install python3-serial" in done.stderr
