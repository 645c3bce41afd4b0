"""The test definition of docs/ci.md, run by LAVA's own dispatcher on the QEMU guest."""

import os
import re
import sys

import pytest
from support import builds, guest_image
from support.program import CACHE, PROGRAM, ROOT, require

LAVA = CACHE / "lava/usr"
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t devtmpfs dev /dev
mount -t proc proc /proc
PS1='guest# ' exec setsid cttyhack sh
"""
DEVICE = {
    "available_architectures": ["x86_64"],
    "character_delays": {},
    "constants": {
        "kernel-start-message": "",
        "shutdown-message": "The system is going down for reboot NOW",
        "spawn_maxread": 4092,
        "failure_retry": 1,
        "boot_retry": 1,
        "posix": {
            "lava_test_sh_cmd": "/bin/sh",
            "lava_test_results_dir": "/lava-%s",
            "lava_test_shell_file": "~/.profile",
        },
    },
    "actions": {
        "deploy": {"methods": {"image": {"parameters": {"guest": {"size": 16}}}}},
        "boot": {
            "connections": {"serial": None},
            "methods": {
                "qemu": {
                    "parameters": {"command": "qemu-system-x86_64", "options": [*guest_image.MACHINE, "-serial stdio"]}
                }
            },
        },
    },
}
ARGUMENTS = {
    "passes": "--library /driver.so --max-memory 1M flags_queries migrate_images speed_copy",
    "fails": "--library /driver.so --max-memory 1M flags_errors migrate_images --require migrate_*",
    "bails-out": "--library /absent.so",
}


def make_job(definition, initrd):
    limit = {"minutes": 10}
    kernel = {
        "url": guest_image.KERNEL.as_uri(),
        "image_arg": f'-kernel {{kernel}} -append "{guest_image.BOOT_OPTIONS}"',
    }
    ramdisk = {
        "url": initrd.as_uri(),
        "image_arg": "-initrd {ramdisk}",
        "format": "cpio.newc",
        "overlays": {"lava": True},
    }
    inline = {"from": "inline", "path": "inline/clmemtest.yaml", "repository": definition}
    definitions = [{**inline, "name": name, "parameters": {"ARGUMENTS": words}} for name, words in ARGUMENTS.items()]
    return {
        "job_name": "clmemtest",
        "device_type": "qemu",
        "context": {"arch": "x86_64"},
        "timeouts": {"job": limit, "action": limit, "connection": limit},
        "actions": [
            {"deploy": {"to": "tmpfs", "images": {"kernel": kernel, "ramdisk": ramdisk}}},
            {"boot": {"method": "qemu", "media": "tmpfs", "prompts": ["guest# "]}},
            {"test": {"definitions": definitions}},
        ],
    }


@pytest.mark.exhaustive
def test_lava_records_results_and_measurements(tmp_path):
    require((LAVA / "bin/lava-run").exists(), "lava-dispatcher")
    import yaml  # comes with LAVA

    # lava-run wants to be root, and here it has no network either.
    alone = ["unshare", "--map-root-user", "--net"]
    require(builds.attempt(*alone, "true").returncode == 0, "a kernel that allows user namespaces")
    example = re.search(r"## LAVA.*?```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)[1]
    initrd = guest_image.make_initrd(tmp_path, INIT, {"usr/bin/clmemtest": PROGRAM})
    dispatcher = {"dispatcher_ip": "127.0.0.1", "prefix": f"{tmp_path}/job-"}
    for name, content in {
        "job": make_job(yaml.safe_load(example), initrd),
        "device": DEVICE,
        "dispatcher": dispatcher,
    }.items():
        (tmp_path / name).write_text(yaml.safe_dump(content))

    env = {
        **os.environ,
        "PYTHONPATH": str(LAVA / "lib/python3/dist-packages"),
        "LD_LIBRARY_PATH": str(LAVA / "lib/x86_64-linux-gnu"),
    }
    options = ["--job-id", 1, "--output-dir", "out", "--device", "device", "--dispatcher", "dispatcher", "job"]
    text = builds.tool(*alone, sys.executable, LAVA / "bin/lava-run", *options, env=env, cwd=tmp_path)
    log = [yaml.safe_load(line.removeprefix("- ")) for line in text.splitlines() if line.startswith(("- {", "{"))]
    recorded = [entry["msg"] for entry in log if entry["lvl"] == "results"]

    def results(number):
        name = f"{number}_{list(ARGUMENTS)[number]}"
        return {
            row["case"]: row["result"] for row in recorded if row["definition"] == name and "measurement" not in row
        }

    assert results(0) == {"flags_queries": "pass", "migrate_images": "skip", "speed_copy": "pass", "clmemtest": "pass"}
    assert results(1) == {"flags_errors": "pass", "migrate_images": "fail", "clmemtest": "fail"}
    assert results(2) == {"clmemtest": "fail"}
    console = "\n".join(entry["msg"] for entry in log if entry["lvl"] == "target")
    printed = re.findall(r"^# measure: (\w+) (\S+) (\S+) (\S+)$", console, re.MULTILINE)
    measured = {row["case"]: (float(row["measurement"]), row["units"]) for row in recorded if "measurement" in row}
    assert printed and measured == {f"{test}-{key}": (float(value), unit) for test, key, value, unit in printed}
