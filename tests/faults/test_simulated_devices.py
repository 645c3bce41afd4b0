"""Correct devices of other kinds must pass. The faulty driver simulates them."""

import os
import re

import pytest
from support import builds
from support.program import FAULTY, REPEATING, environment, excluding, listed_tests, require_conda_pocl, run, run_faulty

SMALL = ("--max-memory", "4M")


def passing(switches, *arguments):
    """In simulated time, since a test skips if the host stalls a call for long enough."""
    done = run_faulty(f"simulated_time,{switches}", *arguments)
    assert done.code == 0 and done.named("pass"), done.failures() or done.out
    return done


def reasons(done):
    return {done.results[name].reason for name in done.named("skip")}


@pytest.mark.exhaustive
def test_with_every_feature_all_runs_and_without_a_compiler_three_quarters():
    require_conda_pocl()
    with_one, without = (
        passing("image_from_buffer,imports,semaphores,depth_images", *SMALL),
        passing("no_compiler", *SMALL),
    )
    # The first two need other devices. The last skips a command that is done too soon, which no slow board's is.
    elsewhere = listed_tests("p2p_amd_*", "migrate_affinity_*", "life_release_in_use_*")
    skipped = {name: with_one.results[name].reason for name in with_one.named("skip") if name not in elsewhere}
    assert skipped and [name for name, reason in skipped.items() if "more than the budget" not in reason] == []

    # The device without a compiler has no extensions either.
    comparable = set(with_one.named("pass")) - {*elsewhere, *listed_tests("import_*", "image_2d_buffer_*")}
    lost = comparable - set(without.named("pass"))
    assert len(lost) <= len(comparable) / 4
    for name in lost - {"fill_pattern_128"}:
        assert re.search("--kernel-binary|^no cl_", without.results[name].reason), name
    assert set(listed_tests("alloc_*buffer*", "alloc_*read*", "migrate_[!a]*", "ram_*")) <= set(without.named("pass"))


@pytest.mark.exhaustive
def test_correct_driver_survives_the_release_of_busy_sub_buffers():
    """PoCL 7.1 alone does not, and its race would fail other tests now and then. These rounds mostly meet it."""
    passing("", *SMALL, "--repeat", "100", "model_*everything/graph_*")


def test_other_byte_order_runs_no_kernel():
    done = passing("big_endian,build:abort", *SMALL, "flags_*", "ram_*", "migrate_one_device")
    assert reasons(done) == {"the device's byte order is not the host's"}


def test_no_images():
    done = passing("no_images", *SMALL, "*image*", "alloc_*")
    assert set(done.named("skip")) == set(listed_tests("*image*")) and reasons(done) == {"no image support"}


@pytest.mark.parametrize(
    "switches, patterns",
    [
        ("affinity", ["migrate_affinity_*"]),
        ("migrates_nothing", ["migrate_[!a]*"]),
        ("gpu", ["alloc_*", "ram_*", "flags_*", "image_2d_kernel*"]),
        ("shadows", ["flags_*", "transfer_[!24]*", "map_[!24]*", "sub_*", "life_host*", "--exclude=*errors"]),
        ("no_universal_sync,sync_lists", ["cmdbuf_pipeline_*"]),
    ],
)
def test_device_passes_without_a_skip(switches, patterns):
    assert passing(switches, "--max-memory", "8M", *patterns).named("skip") == []


def test_pool_of_a_card_is_not_made_anew_for_each_case():
    assert passing("gpu,pool", "map_read", "map_write").out.count("pool made") == 1
    assert re.search(r"\d{3} times in all: pool made", passing("pool", "map_read").out)


def test_skip_names_the_missing_sync():
    [result] = run_faulty("no_universal_sync", "cmdbuf_pipeline_all_devices").results.values()
    assert result.status == "skip" and "UNIVERSAL_SYNC" in result.reason


@pytest.mark.exhaustive
def test_16_mib_of_memory():
    done = passing("small_memory", "--full", *excluding(REPEATING))
    assert "alloc_single_buffer_blocking reached 4 MiB" in done.out
    assert "alloc_multiple_buffer_blocking reached 8 MiB" in done.out
    assert "more than the device" in done.results["p2p_host_16mib"].reason


@pytest.mark.exhaustive
@pytest.mark.parametrize("switches", ["", "gpu"])
def test_no_test_holds_more_than_the_budget(switches):
    # The margin is for working buffers: a mebibyte to copy through, and the records of the checking kernels.
    done = passing(f"{switches},holds:{4096 + 1300}", *SMALL, *excluding(["*kernel_*", "*_growth*"]))
    assert "ALLOCATION_FAILURE" not in done.out


@pytest.mark.exhaustive
def test_clean_refusal_somewhat_below_the_limit_is_no_fault():
    done = passing("small_memory,refuses_near_limit", *excluding(["life_*", *REPEATING]))
    assert "reached 3 MiB of the 4 MiB aimed at" in done.results["alloc_single_buffer_blocking"].text


def test_limits_beyond_32_bits():
    done = passing("huge_limits", "--max-memory", "8M", "alloc_*blocking", "alloc_limits", "ram_address")
    assert "largest allocation 256.00 GiB" in done.out and "single_buffer_blocking reached 8 MiB" in done.out


def test_full_is_bounded_by_the_hosts_free_memory():
    done = passing("huge_limits", "--full", "--alloc-percent", "1", "--no-fill", "alloc_single_buffer_blocking")
    assert "by the host's free memory" in done.out


@pytest.mark.parametrize("when", ["", "fails_at_enqueue", "fails_in_event"])
def test_running_out_of_memory_retries_in_sixteenths(when):
    done = passing(
        f"holds:{11 * 1024},{when}",
        "--max-memory",
        "16M",
        "alloc_*blocking",
        "ram_*",
        "*_large*",
        "--exclude=image_*",
        "--exclude=life_*",
    )
    for name in listed_tests("alloc_*blocking"):
        assert re.search(r"reached (10|11) MiB of the 16 MiB aimed at; advertised: ", done.results[name].text), name


def test_migration_uses_fewer_devices_when_memory_runs_out():
    assert "migrate_root_devices devices 1 count" in passing("holds:40", "migrate_root_devices").out


def test_amd_peers():
    env = environment("pocl7", FAULTY_DRIVER="amd", POCL_DEVICES="cpu cpu cpu")
    done = run("--library", FAULTY, "--require", "p2p_amd_*", "p2p_amd_*", "p2p_*_all_pairs", env=env)
    assert done.code == 0, done.failures()
    assert len(re.findall(r"measure: p2p_amd_\w+ \dto\d \S+ GB/s", done.out)) == done.out.count(" peers 1 bool") == 20
    assert done.named("skip") == ["p2p_shared_all_pairs"]


def test_without_destructor_callbacks_only_their_own_test_fails():
    patterns = ["flags_*use_host_ptr", "transfer_own_host_ptr", "sub_outlives_parent", "life_*", "cmdbuf_holds_*"]
    done = run_faulty("simulated_time,destructor:refused", *SMALL, *patterns)
    assert done.named("fail") == ["life_destructor_callbacks"]
    # Those skip where every command happens to be done before its operand is released.
    skipped = set(done.named("skip")) - set(listed_tests("life_release_in_use_*"))
    assert skipped == set(listed_tests("life_host_ptr_reuse", "life_leak_[bs]*")), done.out


def test_host_that_has_no_thread_to_give_fails_nothing(tmp_path):
    source = tmp_path / "no_threads.c"
    source.write_text("int pthread_create(void) { return 11; }\n")
    builds.tool("cc", "-shared", "-fPIC", "-w", source, "-o", tmp_path / "no_threads.so")
    env = {**os.environ, "LD_PRELOAD": str(tmp_path / "no_threads.so")}
    done = run("--library", builds.HOST_DRIVER, "*_threads*", "order_one_queue_buffers", "alloc_single_b*", env=env)
    assert done.code == 0, done.failures()
    assert set(done.named("pass")) == set(listed_tests("alloc_single_b*"))
    assert "thread" in done.results["transfer_threads"].reason


def test_usm_migration_to_the_device_waits_for_the_version_that_allows_it():
    assert run_faulty("usm_1_2", "usm_migrate/to_device.*").statuses == ["pass"]
    assert run_faulty("", "usm_migrate/to_device.*").statuses == ["skip"]
