import platform
import shutil
import subprocess

import pytest
from support import BUILD, require


@pytest.mark.parametrize("program", ["unit", "unit_sanitized"])
@pytest.mark.parametrize("suite", ["Arena", "Content", "Format", "HostMemory", "Pattern", "Text"])
def test_unit(program, suite):
    done = subprocess.run([BUILD / "tests/unit" / program, f"--gtest_filter={suite}.*"], capture_output=True, text=True)
    assert done.returncode == 0 and "[       OK ]" in done.stdout, done.stdout + done.stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="for x86-64")
@pytest.mark.parametrize("processor", ["qemu64", "SandyBridge", "Haswell,-xsave"])
def test_patterns_without_avx2(processor):
    require(shutil.which("qemu-x86_64"), "qemu-user")
    command = ["qemu-x86_64", "-cpu", processor, BUILD / "tests/unit/unit", "--gtest_filter=Pattern.*"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "[       OK ]" in done.stdout, done.stdout + done.stderr
