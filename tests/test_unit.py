import subprocess

import pytest
from support import BUILD


@pytest.mark.parametrize("program", ["unit", "unit_sanitized"])
@pytest.mark.parametrize("suite", ["Arena", "Content", "Format", "HostMemory", "Pattern", "Text"])
def test_unit(program, suite):
    done = subprocess.run([BUILD / "tests/unit" / program, f"--gtest_filter={suite}.*"], capture_output=True, text=True)
    assert done.returncode == 0 and "[       OK ]" in done.stdout, done.stdout + done.stderr
