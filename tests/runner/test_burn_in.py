"""What a long test of the memory does and prints."""

import re
import subprocess

import pytest
from support.program import FAULTY, faulty_environment, program_for, run, run_faulty

SMALL = ("--max-memory", "1M")


def measures(done, pattern):
    return [(key, float(value)) for key, value in re.findall(rf"^# measure: \S+ ({pattern}) (\S+)", done.out, re.M)]


def ranges(done):
    found = re.findall(r"errors start at (\w+) to (\w+): (\d+) wrong bytes, bad bits (\w+)", done.out)
    return [tuple(int(number, 0) for number in row) for row in found]


def test_memory_is_taken_once(tmp_path):
    def creations(rounds):
        done = run_faulty("", *SMALL, "--repeat", rounds, "--trace", tmp_path / rounds, "ram_*")
        assert set(done.statuses) == {"pass"}, done.failures()
        trace = (tmp_path / rounds).read_text()
        return len(re.findall(r"^\w+ = clCreateBuffer", trace, re.M)), trace.count("clEnqueueNDRangeKernel")

    (once, kernels), (thrice, more_kernels) = creations("1"), creations("3")
    assert once == thrice and more_kernels > 2 * kernels


def test_each_interval_has_a_rate_and_a_temperature(tmp_path):
    (tmp_path / "thermal/thermal_zone0").mkdir(parents=True)
    (tmp_path / "thermal/thermal_zone0/temp").write_text("61500\n")
    warm = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /sys/class && exec "$@"', tmp_path]
    if subprocess.run([*warm, "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine gives no mount namespace")
    # Each round idles for 0.14 s, so these last for several intervals on any machine.
    arguments = ("--library", FAULTY, *SMALL, "--repeat", "25", "ram_retention")
    env = faulty_environment("")
    done = run(*arguments, command=[*warm, program_for(env)], env=env)
    seconds = [int(key[8:-1]) for key, _ in measures(done, r"traffic@\d+s")]
    assert done.statuses == ["pass"] and len(seconds) >= 1 and seconds == sorted(set(seconds))
    assert measures(done, r"temperature@\d+s") == [(f"temperature@{second}s", 61.5) for second in seconds]
    assert measures(done, "hottest") == [("hottest", 61.5)]


def test_keep_going_maps_the_errors_of_all_rounds():
    done = run_faulty("dram:flickers", *SMALL, "--keep-going", "--repeat", "40", "ram_random")
    assert done.statuses == ["fail"] and done.out.count("# fail: ") <= 3
    assert dict(measures(done, "rounds|failed_rounds|wrong_bytes")) == dict(rounds=40, failed_rounds=20, wrong_bytes=40)
    assert ranges(done) == [(0x1231, 0x1231, 20, 0x1000), (0x9003, 0x9003, 20, 0x1000000)]
    assert "bad bits in all: 0x01001000" in done.out


def test_errors_all_over_the_memory_make_few_lines():
    done = run_faulty("dram:crumbles", *SMALL, "--keep-going", "--repeat", "100", "ram_random")
    found = ranges(done)
    assert len(found) == 8 and sum(count for _, _, count, _ in found) == 100
    assert (found[0][0], found[-1][1]) == (0x2345, 100 * 0x2345)
    assert all(lower[1] < upper[0] for lower, upper in zip(found, found[1:]))


def test_errors_are_mapped_without_kernels_too():
    done = run_faulty("no_compiler,write:stuck_bit", *SMALL, "--keep-going", "--repeat", "5", "ram_address")
    assert ranges(done) == [(0x1231, 0x1231, 5, 0x1000)]


def test_memory_that_is_lost_in_a_later_round_is_reported():
    arguments = ("--max-memory", "4M", "--repeat", "3", "alloc_single_buffer_blocking")
    assert "a later round" not in run_faulty("holds:3000", *arguments).out
    done = run_faulty("holds:6000,dram:shrinks", *arguments)
    assert re.search(r"note: a later round could hold only [123]\S* MiB, not 4 MiB", done.out), done.out


def test_last_speed_is_that_of_the_largest_size_in_the_budget():
    done = run_faulty("", "--max-memory", "64M", "speed_copy", "speed_fill", "speed_kernel_*")
    last = [re.findall(r"measure: \S+ (\S+)", result.text)[-1] for result in done.results.values()]
    assert set(done.statuses) == {"pass"} and last == ["32MiB", "64MiB", "64MiB", "64MiB"]


@pytest.mark.exhaustive
def test_kernel_that_reads_many_times_over_is_checked(tmp_path):
    # How often it reads depends on the device's speed, and on the simulated clock every device is fast.
    arguments = ("--max-memory", "32M", "--trace", tmp_path / "trace", "speed_kernel_read/largest")
    assert run_faulty("simulated_time,gpu,many_units", *arguments).statuses == ["pass"]
    assert int(re.search(r"picked repetitions (\d+)", (tmp_path / "trace").read_text())[1]) > 1
    assert (
        "did not run in full"
        in run_faulty("simulated_time,gpu,many_units,pattern_recheck_v1:last_pixel_dropped", *arguments).out
    )


def test_records_of_a_large_gpu_are_merged_without_loss():
    arguments = ("--max-memory", "32M", "ram_address")
    assert run_faulty("gpu,many_units", *arguments).statuses == ["pass"]
    assert ranges(run_faulty("gpu,many_units,pattern_fill_v1:stuck_bit", *arguments)) == [(0x1231, 0x1231, 1, 0x1000)]
