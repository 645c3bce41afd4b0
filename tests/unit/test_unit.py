import platform
import shutil
import subprocess

import pytest
from support.program import BUILD, require


def assert_passes(program, suite, launcher=()):
    command = [*launcher, BUILD / "tests/unit" / program, f"--gtest_filter={suite}.*"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "[       OK ]" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize("program", ["unit", "unit_sanitized"])
@pytest.mark.parametrize("suite", ["Arena", "Content", "Format", "HostMemory", "List", "Pattern", "Text"])
def test_unit(program, suite):
    assert_passes(program, suite)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="for x86-64")
@pytest.mark.parametrize("processor", ["qemu64", "SandyBridge", "Haswell,-xsave"])
def test_patterns_without_avx2(processor):
    require(shutil.which("qemu-x86_64"), "qemu-user")
    assert_passes("unit", "Pattern", ["qemu-x86_64", "-cpu", processor])
