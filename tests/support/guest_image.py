"""A Linux guest for QEMU, with busybox, the host-memory driver and no network."""

import re
import shutil
import subprocess

from support.boards import BUSYBOX, DRIVER
from support.program import CACHE, PROGRAM, require, script

QEMU = shutil.which("qemu-system-x86_64")
KERNEL = CACHE / "board/vmlinuz"
MACHINE = ["-nodefaults", "-nic", "none", "-display", "none", "-no-reboot", "-m", "256"]
BOOT_OPTIONS = "console=ttyS0 loglevel=5 panic=-1 cryptomgr.notests mitigations=off no_timer_check"


def make_initrd(folder, init, more_files):
    require(QEMU and BUSYBOX and KERNEL.exists(), "QEMU, busybox or the guest's kernel")
    root = folder / "root"
    for name in ("bin", "usr/bin", "dev", "proc", "tmp", "disk"):
        (root / name).mkdir(parents=True)
    for name, source in {"bin/busybox": BUSYBOX, "driver.so": DRIVER, **more_files}.items():
        shutil.copy(source, root / name)
    libraries = set(re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", PROGRAM, DRIVER], text=True)))
    subprocess.run(["cp", "--parents", *libraries, root], check=True)
    script(root / "init", init)
    subprocess.run("find . | cpio --quiet -o -H newc >../initrd", shell=True, cwd=root, check=True)
    return folder / "initrd"
