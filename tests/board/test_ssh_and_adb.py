"""What tools/board ssh and tools/board adb both do, against the real servers."""

import os
import random
import signal
import subprocess

import pytest
from support.boards import (
    AWKWARD_ARGUMENTS,
    BOARD,
    ON_HOST_DRIVER,
    QUICK,
    SHOW_ARGUMENTS,
    as_printed,
    board,
    board_in_background,
    finished,
    prove,
    read_until,
    shown_arguments,
    untimed,
)
from support.program import PROGRAM, run, script, wait_until
from support.servers import board_server, signal_each

from .streams import stream

ENDLESS = [*ON_HOST_DRIVER, "flags_errors", "--repeat", "1000000000"]


@pytest.fixture
def server(request, tmp_path, monkeypatch):
    with board_server(request.param, tmp_path, monkeypatch) as server:
        yield server


def on(*kinds):
    servers = [pytest.param(kind, marks=[pytest.mark.exhaustive] * (kind == "adbd")) for kind in kinds]
    return pytest.mark.parametrize("server", servers, indirect=True)


@on("openssh", "dropbear", "adbd")
def test_the_output_is_that_of_a_local_run_and_nothing_stays(server, tmp_path):
    done = board(*server.words, PROGRAM, *ON_HOST_DRIVER, *QUICK)
    assert (done.code, untimed(done.out), done.err) == (0, untimed(run(*ON_HOST_DRIVER, *QUICK).out), "")
    assert prove(done.out, tmp_path).returncode == 0
    assert server.leftovers() == []


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["--list", *QUICK], 0), (["--require", "*", *ON_HOST_DRIVER, *QUICK], 1), (["--bad"], 2), (["--library=/x"], 3)],
)
@on("openssh", "adbd")
def test_the_status_and_stderr_are_the_programs(server, arguments, status):
    done, local = board(*server.words, PROGRAM, *arguments), run(*arguments)
    assert done.code == local.code == status
    assert done.out.splitlines()[-1:] == local.out.splitlines()[-1:] and done.err.startswith(local.err)


@on("openssh", "dropbear", "adbd")
def test_arguments_arrive_unchanged(server, tmp_path):
    done = board(*server.words, script(tmp_path / "it's a $name", SHOW_ARGUMENTS), *AWKWARD_ARGUMENTS)
    assert (done.code, shown_arguments(done.out)) == (0, AWKWARD_ARGUMENTS)


@on("openssh", "dropbear", "adbd")
def test_files_come_back_and_a_missing_one_is_named(server, tmp_path):
    content = random.Random(1).randbytes(300001)
    (server.cwd / "content").write_bytes(content)
    (desk := tmp_path / "desk").mkdir()
    (desk / "absent").write_text("older")
    program = script(tmp_path / "write", '#!/bin/sh\ncp content "it\'s a trace"; : >empty; printf done\n')
    wanted = ["--fetch", "it's a trace", "--fetch", server.cwd / "empty", "--fetch", "absent"]
    done = board(*server.words, *wanted, program, cwd=desk)
    assert (done.code, done.out) == (2, "done\n") and "cannot fetch 'absent'" in done.err
    fetched = {file.name: file.read_bytes() for file in desk.iterdir()}
    assert fetched == {"it's a trace": content, "empty": b"", "absent": b"older"}


@on("openssh", "adbd")
def test_dir_copy_and_env(server, tmp_path):
    folder = server.cwd / "it's größer"
    (tmp_path / "known.txt").write_text("migrate_images,Skip\n")
    options = ["--dir", folder, "--copy", tmp_path / "known.txt", "--env", "CL_DEVICE_TYPE=host memory 1"]
    done = board(*server.words, *options, PROGRAM, *ON_HOST_DRIVER, *QUICK, "--expect=known.txt", "--output=run.tap")
    assert "--expect" in done.results["migrate_images"].reason and "# device: host memory 1" in done.out
    assert sorted(os.listdir(folder)) == ["clmemtest", "known.txt", "run.tap"]
    assert as_printed((folder / "run.tap").read_text()) == done.out


@pytest.mark.parametrize(
    ("output", "status"),
    [("", 3), (stream(("map_read", "pass")).partition("# end")[0], 3), (stream(("map_read", "fail")), 1)],
    ids=["nothing", "short", "failure"],
)
@on("openssh")
def test_status_0_on_the_board_is_not_enough(server, tmp_path, output, status):
    assert board(*server.words, script(tmp_path / "clmemtest", f"#!/bin/sh\nprintf '{output}'\n")).code == status


@on("openssh", "adbd")
def test_a_program_for_another_machine_gets_a_hint(server, tmp_path):
    done = board(*server.words, script(tmp_path / "clmemtest", "#!/lib/ld-linux-elsewhere.so\n"))
    assert done.code in (126, 127) and "is it built for this board" in done.err


@on("openssh", "adbd")
@pytest.mark.exhaustive
def test_a_frozen_board_ends_the_run_and_the_test_is_named(server):
    with board_in_background(*server.words, "--silence", 8, PROGRAM, *ENDLESS) as tool:
        out = read_until(tool.stdout, "# run: flags_errors")
        frozen = server.freeze()
        try:
            done = finished(tool, out)
        finally:
            signal_each(frozen, signal.SIGCONT)
    assert done.code == 3 and "not ok 1 flags_errors\nBail out! " in done.out and "during flags_errors" in done.err


@on("openssh", "dropbear", "adbd")
def test_stopping_the_tool_stops_a_program_that_prints_nothing(server, tmp_path):
    stopped = tmp_path / "stopped"
    text = f"#!/bin/sh\ntrap ': >{stopped}; exit' HUP TERM\necho TAP version 13\nwhile sleep 0.1; do :; done\n"
    with board_in_background(*server.words, "--silence", 16, script(tmp_path / "quiet", text)) as tool:
        read_until(tool.stdout, "TAP version 13")
        assert server.leftovers()
        tool.terminate()
        assert tool.wait() == 130
    wait_until(lambda: stopped.exists() and not server.leftovers())


@on("openssh", "adbd")
def test_a_quiet_run_goes_on_after_a_reboot(server, tmp_path):
    journal, died = tmp_path / "run.tap", tmp_path / "died"
    arguments = [*ON_HOST_DRIVER, *QUICK, "--quiet", "--output", journal, "--resume"]
    (tmp_path / "shown").write_text(run(*arguments).out.partition("ok 2")[0])
    journal.write_text(journal.read_text().partition("ok 2")[0])
    program = f'#!/bin/sh\n[ -e {died} ] && exec {PROGRAM} "$@"\ncat {tmp_path}/shown\nexec sleep 600\n'
    options = ["--reboots", 1, "--reset", f"touch {died}", script(tmp_path / "clmemtest", program)]
    with board_in_background(*server.words, *options, *arguments) as tool:
        read_until(tool.stderr, "ok 1 flags_queries")
        server.reboot()
        done = finished(tool)
    assert (done.code, done.statuses) == (1, ["pass", "fail", "skip"]) and "# run:" not in done.out


@pytest.mark.parametrize("on_disk", [True, False])
@on("openssh", "adbd")
def test_reboots_go_on_from_the_output_file(server, tmp_path, on_disk):
    journal, died = tmp_path / "run.tap", tmp_path / "died"
    arguments = [*ON_HOST_DRIVER, *QUICK, "--output", journal, "--resume"]
    first = run(*arguments).out
    journal.write_text(first[: first.index("ok 2")])
    # The first time it shows a run up to the middle of a test, and waits for the connection to be cut.
    program = f'#!/bin/sh\n[ -e {died} ] && exec {PROGRAM} "$@"\ncat {journal}\nexec sleep 600\n'
    reset = f"touch {died}" + ("" if on_disk else f"; rm {journal}")
    options = ["--reboots", 1, "--reset", reset, script(tmp_path / "clmemtest", program)]
    with board_in_background(*server.words, *options, *arguments) as tool:
        read_until(tool.stderr, "# run: flags_errors")
        server.reboot()
        done = finished(tool)
    if on_disk:
        assert (done.code, done.out, done.named("fail")) == (1, as_printed(journal.read_text()), ["flags_errors"])
    else:
        assert done.code == 3 and "during flags_errors, and the next run did not go on from there" in done.out


@on("openssh", "adbd")
def test_only_a_trace_of_this_run_is_fetched(server, tmp_path):
    (desk := tmp_path / "desk").mkdir()
    (server.cwd / "notes").write_text("not one of ours")
    fetch = [*server.words, "--fetch", "run.trace", "--fetch", "notes", PROGRAM]
    traced = [*ON_HOST_DRIVER, "flags_errors", "--trace", "run.trace"]
    for _ in range(2):  # the second trace has the same bytes as the first, and is new all the same
        assert board(*fetch, *traced, cwd=desk).code == 0
        assert (desk / "run.trace").read_text().startswith("clmemtest trace ")
        (desk / "run.trace").unlink()
    untraced = board(*fetch, *ON_HOST_DRIVER, "flags_errors", cwd=desk)
    assert untraced.code == 2 and "cannot fetch 'run.trace': it is from an earlier run" in untraced.err
    assert os.listdir(desk) == ["notes"]
    assert board(*fetch, "--version", cwd=desk).code == 0 and (desk / "run.trace").exists()


@on("openssh")
def test_a_finished_run_that_is_resumed_still_brings_its_file(server, tmp_path):
    arguments = [*ON_HOST_DRIVER, *QUICK, "--output", server.cwd / "run.tap", "--resume"]
    first = run(*arguments).out
    assert board(*server.words, "--fetch", "run.tap", PROGRAM, *arguments, cwd=tmp_path).code == 0
    assert (tmp_path / "run.tap").read_text().splitlines()[-1] == first.splitlines()[-1]


@on("openssh")
def test_a_fetched_file_does_not_replace_the_runs_own_output(server, tmp_path):
    tap, go_on = stream(("map_read", "pass")), tmp_path / "go_on"
    text = f"#!/bin/sh\necho other >run.tap; printf '{tap}'; until [ -e {go_on} ]; do sleep 0.05; done\n"
    words = [*map(str, server.words), "--fetch", "run.tap", script(tmp_path / "clmemtest", text)]
    with (tmp_path / "run.tap").open("w") as redirected:
        refused = subprocess.run([*BOARD, *words], stdout=redirected, stderr=subprocess.PIPE, text=True, cwd=tmp_path)
    assert refused.returncode == 2 and "--fetch would overwrite 'run.tap', to which stdout goes" in refused.stderr

    with board_in_background(*words, cwd=tmp_path) as tool:
        out = read_until(tool.stdout, "ok 1 map_read")
        (tmp_path / "run.tap").write_text(out)  # as tee does
        go_on.touch()
        done = finished(tool)
    assert done.code == 2 and "was written during the run" in done.err and (tmp_path / "run.tap").read_text() == out
