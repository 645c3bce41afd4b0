"""The import_ tests on the faulty driver: around real dma-bufs in a Linux guest, and around a simulated heap here."""

import re
import shlex
import subprocess

import pytest
from support import guest_image
from support.program import CACHE, FAULTY, PROGRAM, Run, faulty_environment, listed_tests, require, run, run_faulty

from faults.planted.usm import IMPORTED_BUFFERS

# The faulty driver wraps the host driver there, which has no kernels or images, and blocks on user events.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t devtmpfs dev /dev
mount -t proc proc /proc
ln -s /driver.so /bin/libOpenCL.so.1
exec >/dev/ttyS1
stty -F /dev/ttyS1 -opost
run() {
  switches=$1
  shift
  FAULTY_DRIVER=$switches LD_LIBRARY_PATH=/bin /clmemtest --library /faulty.so --opencl-version 3.0 \\
    --max-memory 1M "$@" >/tmp/out
  echo "exit status $?" | cat /tmp/out -
}
COMMANDS
stty -F /dev/ttyS1 -opost  # waits until all is sent
poweroff -f
"""


def runs_in_guest(folder, commands):
    kernel = next((CACHE / "linux13/boot").glob("vmlinuz-*"), None)
    require(kernel, "Debian 13's kernel")
    init = INIT.replace("COMMANDS", "\n".join(shlex.join(command) for command in commands))
    initrd = guest_image.make_initrd(folder, init, {"clmemtest": PROGRAM, "faulty.so": FAULTY})
    ports = ["-serial", "file:console", "-serial", "file:output"]
    boot = ["-kernel", kernel, "-initrd", initrd, "-append", guest_image.BOOT_OPTIONS]
    subprocess.run([guest_image.QEMU, *guest_image.MACHINE, *ports, *boot], cwd=folder, check=True, timeout=1200)
    runs = re.findall(r"(.*?)^exit status (\d+)\n", (folder / "output").read_text(), re.DOTALL | re.MULTILINE)
    assert len(runs) == sum(command[0] == "run" for command in commands), (folder / "console").read_text()
    return [Run(int(code), out, "") for out, code in runs]


# One boot, because each costs seconds.
@pytest.mark.exhaustive
def test_real_dma_bufs(tmp_path):
    every_exporter = [["run", "imports", f"import_*/{exporter}*"] for exporter in ("system_heap", "udmabuf")]
    faults = [["run", fault.switches, *fault.tests.split()] for fault in IMPORTED_BUFFERS]
    no_exporter = [["rm", "-r", "/dev/dma_heap", "/dev/udmabuf"], ["run", "imports", "import_khr_buffer"]]
    heap, udmabuf, *faulty, without = runs_in_guest(tmp_path, [*every_exporter, *faults, *no_exporter])

    for done in (heap, udmabuf):
        assert done.code == 0, done.failures()
        unfit = [f"--exclude=*{name}" for name in ("image", "host", "order", "qcom_errors")]
        assert done.named("pass") == listed_tests("import_*", *unfit)
        assert "no dma-buf" not in done.out
    for fault, done in zip(IMPORTED_BUFFERS, faulty):
        for name, result in done.results.items():
            assert result.status == "fail" and re.search(fault.message, result.text), f"{fault}:\n{done.out}"
            if name != "import_arm_host":
                assert set(re.findall(r"^finding: \w+/(\w+)", result.text, re.MULTILINE)) == {"system_heap", "udmabuf"}
    assert "CONFIG_UDMABUF" in without.results["import_khr_buffer"].reason


@pytest.mark.parametrize("heap, error", [("none", "No such file"), ("denied", "Permission denied")])
def test_without_an_exporter_the_skip_says_what_to_do(heap, error):
    done = run("--library", FAULTY, "import_*", env=faulty_environment("imports", SIMULATED_HEAP=heap))
    assert done.named("pass") == ["import_arm_host"] and done.code == 0
    for name in done.named("skip"):
        assert re.search(f"{error}.* CONFIG_DMABUF_HEAPS.* let this user read /dev/", done.results[name].reason)


def test_a_heap_of_contiguous_memory_is_found_by_any_of_its_names():
    assert run_faulty("imports", "import_khr_closed/cma_heap").statuses == ["pass"]


@pytest.mark.parametrize(
    "switch, test, reason",
    [
        ("import:cannot_map", "import_khr_buffer", "the driver cannot map this memory"),
        ("import:cannot_map", "import_khr_image", "the driver cannot map this memory"),
        ("import:cannot_map", "import_qcom_buffer", "the driver cannot map this memory"),
        ("tiled_images", "import_khr_image", "does not take a dma-buf's images as linear"),
        ("arm_1_0,no_compiler", "import_arm_host", "allows this from 1.1.0 on"),
    ],
)
def test_what_a_driver_need_not_do_is_a_skip(switch, test, reason):
    result = run_faulty(f"imports,{switch}", test).results[test]
    assert result.status == "skip" and reason in result.reason


def test_arms_first_version_gets_only_kernels():
    assert run_faulty("imports,arm_1_0", "import_arm_*").named("pass") == listed_tests("import_arm_*")


def test_dma_bufs_are_tested_where_only_the_list_of_handle_types_has_them():
    assert run_faulty("imports,unreported_dma_buf", "import_khr_closed").statuses == ["pass"]
