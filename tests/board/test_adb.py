"""What only tools/board adb does: choosing a device, and Android's layout."""

import os

import pytest
from support.boards import ON_HOST_DRIVER, QUICK, board, board_in_background, finished, read_until
from support.program import PROGRAM, script
from support.servers import board_server

from .streams import stream

pytestmark = pytest.mark.exhaustive
NAME_THE_DEVICE = "#!/bin/sh\ncat name\n"


@pytest.fixture
def device(tmp_path, monkeypatch):
    with board_server("adbd", tmp_path, monkeypatch) as device:
        yield device


def test_a_device_is_chosen_as_adb_does_it(device, tmp_path):
    other = device.network.add_device()
    (device.cwd / "name").write_text("first\n")
    (other.cwd / "name").write_text("second\n")
    program = script(tmp_path / "which", NAME_THE_DEVICE)
    for options in ([], ["-e"]):
        done = board("adb", *options, program)
        assert done.code == 2 and f"choose one of {device.serial}, {other.serial} with -s" in done.err
    from_variable = {**os.environ, "ANDROID_SERIAL": other.serial}
    assert board("adb", program, env=from_variable).out == "second\n"
    assert board("adb", "-s", device.serial, program, env=from_variable).out == "first\n"

    device.network.adb("disconnect", other.serial)
    assert board("adb", "-e", program).out == "first\n"
    assert board("adb", "-s", other.serial, program).out == "second\n"


@pytest.mark.parametrize(("options", "cause"), [(["-s", "R58M"], "'R58M' not found"), (["-d"], "no devices found")])
def test_a_missing_device_is_named_with_those_that_are_there(device, options, cause):
    done = board("adb", *options, PROGRAM)
    assert (done.code, done.out.split()[:2]) == (3, ["Bail", "out!"])
    assert cause in done.err and f"it has {device.serial}" in done.err


def test_no_other_device_is_taken_while_ours_reboots(device, tmp_path):
    start = stream(("map_read", "pass")).partition("ok 1")[0]
    program = script(tmp_path / "clmemtest", f"#!/bin/sh\n: >ran; printf '{start}'; exec sleep 600\n")
    go_on = tmp_path / "go_on"
    options = ["--reboots", 1, "--wait", 2, "--reset", f"until [ -e {go_on} ]; do sleep 0.05; done"]
    with board_in_background("adb", *options, program, "--resume") as tool:
        read_until(tool.stderr, "# run: map_read")
        device.cut_power()
        device.network.adb("disconnect", device.serial)
        other = device.network.add_device()
        go_on.touch()
        done = finished(tool)
    assert done.code == 3 and "not ok 1 map_read" in done.out and not (other.cwd / "ran").exists()


def test_files_go_to_the_one_folder_that_androids_shell_may_write(device):
    assert board("adb", "--dir", "cl", PROGRAM, *ON_HOST_DRIVER, *QUICK, "--output=run.tap").code == 0
    assert sorted(os.listdir(device.tmp / "cl")) == ["clmemtest", "run.tap"]
    done = board("adb", "--dir", "/system/cl", PROGRAM)
    assert done.code == 3 and "Read-only file system" in done.err and "ended early" in done.err


def test_a_missing_adb_is_named(tmp_path):
    done = board("adb", PROGRAM, env={**os.environ, "PATH": str(tmp_path)})
    assert done.code == 2 and "there is no adb on the PATH" in done.err
