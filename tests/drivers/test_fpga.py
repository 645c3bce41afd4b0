"""FPGA runtimes: Xilinx's real one on its empty device, and simulated cards."""

import random
import re
import struct

import pytest
from support.fpga import MEMORY, ONE_BANK, TWO_BANKS, XRT, aocx, failed_cases, header, run_xrt, xclbin, xrt_environment
from support.program import DRIVERS, environment, run, run_faulty

QUICK = "alloc_limits"
MEMORY_TEST = ["--max-memory", "4M", "ram_address"]
POCL = {"OCL_ICD_VENDORS": str(DRIVERS["pocl3"][0])}
DDR4, DRAM, STREAM, HBM, HOST = 1, 2, 3, 6, 10
# Version, fields, hash, board, byte order; one memory system of two banks, with three fields for each.
INTEL_BANKS = "23 30 hash board 0 1 14 DDR 2 2 24 {interleaved} 3 0 1073741824 9 1073741824 3221225472 9 0 - 0"


def banks(done):
    return re.findall(r"^# bank (\d+: .*)$", done.out, re.MULTILINE)


def bail_out(done):
    assert done.code == 3 and done.out.count("Bail out!") == 1 and "\nnot ok" not in done.out, done.out
    return done.out.splitlines()[-1]


def written(folder, content):
    (folder / "image").write_bytes(content)
    return folder / "image"


@pytest.mark.exhaustive
def test_xrt_without_an_image_says_what_to_do(tmp_path):
    assert re.search("no buffer can be used.*--bitstream", bail_out(run_xrt(tmp_path)))


@pytest.mark.exhaustive
def test_xrt_header_names_what_was_corrected(tmp_path):
    done = run_xrt(tmp_path, "--bitstream", TWO_BANKS, "ram_address", "--max-memory", "1M")
    assert header(done, "device") == ["(no name)"]
    assert re.search("OpenCL 1.0.*calls of 1.2.*0 bytes of memory.*images", header(done, "corrected")[0])
    assert banks(done) == ["0: bank0, 4 GiB", "1: bank1, 4 GiB"]
    assert "images" not in header(run_xrt(tmp_path, "--bitstream", ONE_BANK, QUICK), "corrected")[0]


@pytest.mark.exhaustive
def test_header_says_whether_the_device_was_reached(tmp_path):
    empty = run_xrt(tmp_path, "--bitstream", ONE_BANK, QUICK)
    assert re.match("a pass cannot show that the device was reached.*DMA does nothing", header(empty, "reach")[0])
    with_memory = run_xrt(tmp_path, "--bitstream", ONE_BANK, QUICK, **MEMORY)
    assert header(with_memory, "reach")[0].startswith("a trial read came from the device")
    assert header(run_faulty("intel_card", QUICK), "reach")[0].startswith("a pass cannot show")
    assert header(run_faulty("", QUICK), "reach") == []


@pytest.mark.exhaustive
def test_verdict_repeats_that_the_device_may_not_have_been_reached(tmp_path):
    given = ("--bitstream", ONE_BANK, "--max-memory", "1M", "ram_address")
    assert "does not show that the device was reached" in header(run_xrt(tmp_path, *given), "verdict")[0]
    (verdict,) = header(run_xrt(tmp_path, *given, **MEMORY), "verdict")
    assert verdict.startswith("clean No fault was found.") and "reached" not in verdict


@pytest.mark.exhaustive
def test_xrt_is_found_beside_another_driver(tmp_path):
    listed = run_xrt(tmp_path, "--list-devices", **POCL).out.splitlines()
    assert listed[0].startswith("0 cpu:") and listed[1:] == ["1 accelerator: (no name) (Xilinx)"]
    for choice in ([], ["--device", "1"], ["--device", "accelerator"], ["--device", "xilinx"]):
        assert header(run_xrt(tmp_path, "--bitstream", ONE_BANK, *choice, QUICK, **POCL), "platform") == ["Xilinx"]
    # A command line that picked the other driver still does, and leaves XRT alone.
    done = run_xrt(tmp_path, QUICK, **POCL, LD_DEBUG="files", LD_DEBUG_OUTPUT=str(tmp_path / "loaded"))
    loaded = "".join(path.read_text() for path in tmp_path.glob("loaded.*"))
    assert header(done, "platform") == ["Portable Computing Language"]
    assert "libpocl" in loaded and "libxilinxopencl" not in loaded


@pytest.mark.exhaustive
def test_registered_xrt_is_listed_once_and_works_through_the_loader(tmp_path):
    (tmp_path / "xilinx.icd").write_text("libxilinxopencl.so.2\n")
    assert len(run_xrt(tmp_path, "--list-devices", OCL_ICD_VENDORS=str(tmp_path)).out.splitlines()) == 1
    done = run_xrt(
        tmp_path, "--bitstream", ONE_BANK, "--max-memory", "1M", "ram_address", OCL_ICD_VENDORS=str(tmp_path)
    )
    assert header(done, "library") == ["libOpenCL.so.1"] and done.named("pass") == ["ram_address"]


@pytest.mark.exhaustive
def test_xrt_without_its_settings_does_not_disturb_the_list(tmp_path):
    xrt_environment(tmp_path)
    done = run("--list-devices", env=environment(LD_LIBRARY_PATH=str(XRT / "lib")))
    assert (done.code, done.err) == (0, "")


def patched(offset, value):
    image = bytearray(TWO_BANKS.read_bytes())
    struct.pack_into("<I", image, offset, value)
    return image


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "it is empty"),
        (b"\x00\x09\x0f\xf0\x0f\xf0" * 100, "no xclbin.*\\.bit"),
        (aocx("23"), "no xclbin"),
        (b"xclb", "cut short"),
        (TWO_BANKS.read_bytes()[:400], "cut short: it has 400 of at least 4840 bytes"),
        (TWO_BANKS.read_bytes()[:-1], "cut short: it has 4839 of"),
        (patched(448, 0xFFFFFFFF), "damaged"),
        (patched(456 + 24, 0xFFFFFFF0), "damaged"),
        (patched(696, 3), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_image_gets_a_clear_error(tmp_path, content, cause):
    assert re.search(f"bitstream.*{cause}", bail_out(run_xrt(tmp_path, "--bitstream", written(tmp_path, content))))


def test_image_that_is_missing_or_for_another_device(tmp_path):
    assert "No such file" in bail_out(run("--bitstream", tmp_path / "absent"))
    assert "the device is not one of XRT's" in bail_out(run("--bitstream", ONE_BANK))
    assert "CL_INVALID_BINARY" in bail_out(run("--bitstream", __file__))
    assert "for another board" in bail_out(run_faulty("card,image:foreign", "--bitstream", ONE_BANK))
    assert "cut short" in bail_out(run_faulty("intel_card", "--bitstream", written(tmp_path, aocx("23")[:-1])))


@pytest.mark.parametrize("card", ["card", "intel_card"])
def test_no_damage_to_an_image_crashes_its_reader(tmp_path, card):
    whole = xclbin((DDR4, 1, 1024, "a"), (DDR4, 1, 1024, "b")) if card == "card" else aocx(INTEL_BANKS)
    rng = random.Random(1)
    for _ in range(12):
        image = bytearray(whole)
        for _ in range(12):
            image[rng.randrange(448 if card == "card" else 8, len(image))] = rng.choice([0, 1, 32, 255])
        done = run_faulty(f"{card},image:foreign", "--bitstream", written(tmp_path, image))
        assert "the bitstream is unusable" in bail_out(done)


def test_banks_are_the_used_memories_of_the_device(tmp_path):
    image = xclbin(
        (DDR4, 0, 1 << 20, "unused"),
        (HBM, 1, 1 << 18, "HBM[1]"),
        (STREAM, 1, 5, "stream"),
        (DRAM, 1, 128, "PLRAM[0]"),
        (DRAM, 1, 1 << 20, "HOST[0]"),
        (HOST, 1, 1 << 20, "host"),
        (DDR4, 1, 1 << 20, "sixteen-letters!"),
    )
    given = ("--bitstream", written(tmp_path, image), QUICK)
    assert banks(run_faulty("card", *given)) == [
        "1: HBM[1], 256 MiB",
        "3: PLRAM[0], 128 KiB",
        "6: sixteen-letters!, 1 GiB",
    ]
    assert banks(run_faulty("card", "--bank", "3", *given)) == ["3: PLRAM[0], 128 KiB"]
    assert bail_out(run_faulty("card", "--bank", "0", *given)).endswith("can be chosen are: 1 3 6")
    assert "--bank needs --bitstream" in bail_out(run("--bank", "0"))


def test_too_many_banks_are_refused(tmp_path):
    given = ("--bitstream", written(tmp_path, xclbin(*[(HBM, 1, 1 << 18, "HBM")] * 65)), QUICK)
    assert "more than 64 banks" in bail_out(run_faulty("card", *given))
    assert banks(run_faulty("card", "--bank", "64", *given)) == ["64: HBM, 256 MiB"]


@pytest.mark.parametrize("interleaved, found", [(0, ["0: channel 1, 1 GiB", "1: channel 2, 2 GiB"]), (1, [])])
def test_intel_has_banks_unless_they_are_interleaved(tmp_path, interleaved, found):
    image = written(tmp_path, aocx(INTEL_BANKS.format(interleaved=interleaved)))
    assert banks(run_faulty("intel_card", "--bitstream", image, QUICK)) == found


@pytest.mark.parametrize("bank, channel", [(0, "channel 1"), (1, "channel 2")])
def test_bad_cell_of_an_intel_card_is_found_in_its_bank(tmp_path, bank, channel):
    given = ("--bitstream", written(tmp_path, aocx(INTEL_BANKS.format(interleaved=0))), *MEMORY_TEST)
    done = run_faulty(f"intel_card,bad_cell:{bank}", *given)
    assert failed_cases(done) == [f"ram_address/bank_{bank}"] and f"in bank {bank}, {channel}" in done.out


@pytest.mark.parametrize("switches", ["", ",migrate:unimplemented", ",card:lacks_migrate", ",fill:unimplemented"])
def test_bad_cell_is_reached_whichever_calls_the_card_has(switches):
    done = run_faulty(f"card,bad_cell:1{switches}", "--bitstream", TWO_BANKS, *MEMORY_TEST)
    assert failed_cases(done) == ["ram_address/bank_1"] and "could not be made resident" not in done.out


def test_buffer_that_cannot_be_made_resident_is_reported():
    done = run_faulty("card,migrate:unimplemented,copy:unimplemented", "--bitstream", ONE_BANK, *MEMORY_TEST)
    assert re.search("note: .*may not have reached the device: CL_XILINX_UNIMPLEMENTED", done.out)


def test_residency_copy_has_its_own_name_in_the_trace(tmp_path):
    run_faulty(
        "card,card:lacks_migrate", "--bitstream", ONE_BANK, "--trace", tmp_path / "trace", "transfer_copy_errors"
    )
    live, most = set(), 0
    for made, released in re.findall(
        r"^(\w+) = clCreateBuffer|^clReleaseMemObject\((\w+)", (tmp_path / "trace").read_text(), re.MULTILINE
    ):
        assert made not in live
        live = live | {made} if made else live - {released}
        most = max(most, len(live))
    assert most >= 3


@pytest.mark.parametrize("switch", ["card:lacks_fill", "fill:unimplemented"])
def test_call_that_is_not_there_skips_its_own_tests_by_name(switch):
    tests = ["sub_fill", "sub_migrate", "alloc_single_buffer_blocking", "ram_random"]
    done = run_faulty(f"card,{switch}", "--bitstream", ONE_BANK, "--max-memory", "1M", *tests)
    assert done.code == 0 and done.named("pass") == tests[1:]
    assert done.results["sub_fill"].reason == "the driver does not implement clEnqueueFillBuffer"


def test_first_use_is_tested_on_a_buffer_that_is_not_resident():
    done = run_faulty("card,card:strict", "--bitstream", ONE_BANK, "migrate_copy_host_ptr", "migrate_one_device")
    assert failed_cases(done) == ["migrate_copy_host_ptr/first_use_to_host"]


def test_only_an_soc_shares_the_hosts_memory():
    card = run_faulty("card", "--bitstream", ONE_BANK, QUICK)
    assert "PCIe card" in header(card, "corrected")[0] and "shared" not in header(card, "limits")[0]
    assert "shared" in header(run_faulty("card,in_soc", "--bitstream", ONE_BANK, QUICK), "limits")[0]


def test_claim_of_no_memory_keeps_to_the_budget():
    done = run_faulty("limits:zero,holds:10000", "--max-memory", "8M", "transfer_large_write*", "ram_address")
    assert set(done.statuses) == {"pass"} and "ALLOCATION_FAILURE" not in done.out
    assert "0 bytes of memory, taken as 256 MiB" in header(done, "corrected")[0]


@pytest.mark.parametrize("claim, given, fills", [("3.0", "1.1", "skip"), ("1.1", "1.2", "pass")])
def test_version_can_be_overridden(claim, given, fills):
    done = run_faulty(f"version:OpenCL {claim}", "--opencl-version", given, "sub_fill")
    assert done.statuses == [fills] and header(done, "version") == [f"taken as OpenCL {given}"]


def test_custom_device_is_given_no_opencl_c():
    done = run_faulty("custom,build:abort", "--max-memory", "1M", "flags_read_write_plain", "ram_address")
    assert done.statuses == ["skip", "pass"]


def test_icd_2_without_its_functions_is_ignored():
    done = run_faulty("platforms:half_icd2")
    assert "no OpenCL device found" in bail_out(done) and "lacks its two functions" in done.out
