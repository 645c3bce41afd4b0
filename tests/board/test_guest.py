"""tools/board serial and --kmsg on a real kernel's console: QEMU with no network, busybox and a disk."""

import os
import re
import subprocess
import tty
from contextlib import ExitStack

import pytest
from support import guest_image
from support.boards import (
    as_printed,
    board,
    board_in_background,
    finished,
    prove,
    read_until,
    started,
    stripped_program,
    without_console,
)
from support.program import wait_until

pytestmark = pytest.mark.exhaustive
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t devtmpfs dev /dev
mount -t proc proc /proc
until [ -e /dev/nvme0n1 ]; do sleep 0.1; done
mount /dev/nvme0n1 /disk
dmesg -n 7
# Plays a driver that floods the log during one test, as soon as that test's mark appears.
(grep -qm1 'clmemtest: flags_queries: start' /dev/kmsg
 for i in $(seq 25); do echo "<4>iommu: fault $i" >/dev/kmsg; done) &
exec setsid cttyhack sh
"""


class Guest:
    def __init__(self, folder, cleanup):
        self.folder, self.cleanup = folder, cleanup
        guest_image.make_initrd(folder, INIT, {})
        subprocess.run(["/sbin/mkfs.ext4", "-q", folder / "disk", "16M"], check=True, stdout=subprocess.DEVNULL)
        # The cable outlasts the guest, as a USB adapter outlasts a board's power.
        self.cable, port = os.openpty()
        tty.setraw(port)
        self.port = os.ttyname(port)
        cleanup.callback(os.close, self.cable)
        cleanup.callback(os.close, port)

    def power_on(self):
        command = [guest_image.QEMU, *guest_image.MACHINE]
        command += ["-chardev", "stdio,id=cable,signal=off", "-serial", "chardev:cable"]
        command += ["-drive", "file=disk,format=raw,if=none,id=disk", "-device", "nvme,drive=disk,serial=1"]
        command += ["-kernel", guest_image.KERNEL, "-initrd", "initrd"]
        command += ["-append", guest_image.BOOT_OPTIONS]
        self.qemu = self.cleanup.enter_context(started(*command, cwd=self.folder, stdin=self.cable, stdout=self.cable))

    def cut_power(self):
        self.qemu.kill()
        self.qemu.wait()


@pytest.fixture
def guest(tmp_path):
    with ExitStack() as cleanup:
        yield Guest(tmp_path, cleanup)


# One story, because each boot costs seconds.
def test_upload_kernel_log_power_cut_and_resume(guest, tmp_path):
    program, capture = stripped_program(tmp_path), tmp_path / "capture"
    serial = ["serial", "--dir", "/disk", guest.port]
    driver = ["--library", "/driver.so", "--max-memory", "1M"]
    guest.power_on()

    done = board(
        *serial, "--silence", 200, "--capture", capture, program, *driver, "--kmsg", "--duration", 2, "flags_queries"
    )
    assert (done.code, done.named("pass")) == (0, ["flags_queries"]) and "uploading clmemtest" in done.err
    warnings = [text for text in done.results["flags_queries"].comments if text.startswith("kmsg: ")]
    assert warnings == [*(f"kmsg: iommu: fault {i}" for i in range(1, 11)), "kmsg: and 15 more warnings"]
    assert prove(done.out, tmp_path).returncode == 0
    assert re.search(
        rb"\] clmemtest: flags_queries: start.*\] clmemtest: flags_queries: pass", capture.read_bytes(), re.S
    )
    assert board("log", capture).out == done.out

    tests = ["flags_errors", "alloc_limits", "alloc_above_limit_errors"]
    arguments = [program, *driver, *tests, "--duration", 6, "--output", "run.tap", "--resume"]
    options = ["--silence", 6, "--reboots", 1, "--reset", f"touch {tmp_path}/reset", "--capture", capture]
    with board_in_background(*serial, *options, *arguments, "--kmsg") as tool:
        # The mark comes after the journal's sync.
        wait_until(lambda: b"clmemtest: alloc_limits: start" in capture.read_bytes() or tool.poll())
        guest.cut_power()
        err = read_until(tool.stderr, "the board was silent for 6 s during alloc_limits")
        wait_until((tmp_path / "reset").exists)
        guest.power_on()
        done = finished(tool, err=err)
    assert done.code == 1 and "uploading" not in done.err, done.err
    assert [(name, result.status) for name, result in done.results.items()] == [*zip(tests, ["pass", "fail", "pass"])]
    assert "the machine died" in done.results["alloc_limits"].text
    assert without_console(board("log", capture).out) == without_console(done.out)

    guest.cut_power()
    journal = ["/sbin/debugfs", "-R", "cat run.tap", tmp_path / "disk"]
    subprocess.run(["/sbin/e2fsck", "-fy", tmp_path / "disk"], capture_output=True)
    assert as_printed(subprocess.run(journal, capture_output=True, text=True).stdout) == without_console(done.out)
