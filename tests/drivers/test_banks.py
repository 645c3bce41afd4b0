"""The tests that fill the memory reach each bank of an FPGA, and ask no more of a device than it has promised."""

import pytest
from support.fpga import MEMORY, TWO_BANKS, run_xrt, xclbin
from support.program import run_faulty

FILLING = ["--max-memory", "4M", "ram_*", "alloc_*_buffer_*"]
DRAM = 2


def findings(result):
    return [line.split()[1].split("/")[1] for line in result.comments if line.startswith("finding: ")]


@pytest.mark.parametrize("bank", [0, 1])
def test_bad_cell_fails_its_own_bank_alone(bank):
    done = run_faulty(f"card,bad_cell:{bank}", "--bitstream", TWO_BANKS, "--max-memory", "4M", "ram_address")
    result = done.results["ram_address"]
    assert findings(result) == [f"bank_{bank}"] and f"in bank {bank}, bank{bank}" in result.text
    assert "stuck bits in the word at 0x201230: 0x00001000 stay 1" in result.text
    assert f"ram_address bank_{1 - bank}.size 4 MiB" in result.text


def test_one_bank_can_be_left_out():
    for choice in (["--bank", "0", "ram_address"], ["ram_address/bank_0"]):
        done = run_faulty("card,bad_cell:1", "--bitstream", TWO_BANKS, "--max-memory", "4M", *choice)
        assert done.statuses == ["pass"]


@pytest.mark.exhaustive
def test_xrt_holds_data_in_both_banks(tmp_path):
    done = run_xrt(tmp_path, "--bitstream", TWO_BANKS, *FILLING, **MEMORY)
    assert set(done.statuses) == {"pass"}, done.failures()
    assert all("bank_0." in result.text and "bank_1." in result.text for result in done.results.values())


def test_small_bank_is_not_overfilled(tmp_path):
    (tmp_path / "image").write_bytes(xclbin((DRAM, 1, 1 << 20, "DDR[0]"), (DRAM, 1, 128, "PLRAM[0]")))
    done = run_faulty("card", "--bitstream", tmp_path / "image", *FILLING)
    assert set(done.statuses) == {"pass"}, done.failures()
    assert "alloc_single_buffer_blocking bank_1.reached 0.125 MiB" in done.out
    assert "ram_address bank_1.size 0.117 MiB" in done.out


@pytest.mark.parametrize("version, status", [("1.2", "pass"), ("3.0", "fail")])
def test_buffer_above_the_limit_need_not_be_refused_before_3_0(version, status):
    done = run_faulty(f"version:OpenCL {version},create:wrong_error", "alloc_above_limit_errors")
    result = done.results["alloc_above_limit_errors"]
    assert result.status == status and "size_max" not in findings(result)
