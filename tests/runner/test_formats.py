"""What users stored with version 0.1.0 still serves. That version wrote the results and kernels in formats/0.1.0."""

import fnmatch
import shutil

import pytest
from support.program import ROOT, environment, listed_tests, run, run_faulty
from support.quick_driver import run_quick

STORED = ROOT / "tests/formats/0.1.0"
ITS_TESTS = (STORED / "tests.txt").read_text().split()
SEVEN = ["sub_write", "sub_read", "sub_fill", "sub_map", "sub_migrate", "image_2d_copy", "alloc_limits"]
KNOWN = ["--expect", STORED / "known.csv"]


def resume(tmp_path, name, *arguments):
    journal = shutil.copy(STORED / f"{name}.tap", tmp_path)
    done, again = (run_quick("", "--output", journal, "--resume", *arguments) for _ in range(2))
    assert done.out.split("\n", 2)[2].startswith((STORED / f"{name}.tap").read_text().split("\n", 2)[2]), done.err
    assert done.out == again.out and done.code == again.code
    return done


@pytest.mark.parametrize(
    "name, arguments, statuses",
    [
        ("plain", SEVEN, "pass pass fail pass pass skip pass"),
        ("killed", SEVEN, "pass pass pass pass fail skip pass"),
        ("failed-then-stopped", ["sub_fill", "alloc_limits"], "fail pass"),
        # The file lists sub_migrate as Crash, and now it passes.
        ("expect", [*KNOWN, *SEVEN], "pass pass known pass fail skip pass"),
        ("lava", ["--lava", *KNOWN, *SEVEN], "pass pass known pass fail skip pass"),
        ("two-expects", ["--expect", STORED / "ignored.csv", *KNOWN, *SEVEN], "pass pass known pass fail skip pass"),
    ],
)
def test_half_finished_run_resumes(tmp_path, name, arguments, statuses):
    done = resume(tmp_path, name, *arguments)
    assert done.code == 1 and done.statuses == statuses.split()


def test_whole_table_resumes_with_the_tests_that_it_had(tmp_path):
    done = resume(tmp_path, "all", "--fail-fast")
    assert set(done.results) >= set(listed_tests()) and done.named("fail") == ["flags_write_only_transfers"]


def test_shard_resumes_with_the_tests_that_it_had(tmp_path):
    done = resume(tmp_path, "shard", "--shard", "2/8", "--max-memory", "1M")
    assert done.code == 0 and set(done.results) >= set(listed_tests("--shard", "2/8"))


def test_other_options_are_still_refused(tmp_path):
    done = run_quick("", "--output", shutil.copy(STORED / "plain.tap", tmp_path), "--resume", *SEVEN[1:])
    assert done.code == 2 and "other options or tests" in done.err


def test_expectation_file_means_what_it_meant():
    done = run_faulty("fill:lost,migrate:crash", *KNOWN, *SEVEN)
    assert (done.code, done.err) == (0, "")
    assert done.statuses == ["pass", "pass", "known", "pass", "known", "skip", "pass"]


def test_saved_kernels_serve_the_tests_that_they_served():
    """Between them these use each kernel in the file that Oclgrind can run. The file is LLVM bitcode."""
    tests = [
        "flags_read_write_plain",
        "sub_kernel",
        "migrate_one_device",
        "alloc_single_image2d_write_blocking",
        "ram_moving_inversions",
        *fnmatch.filter(ITS_TESTS, "image_*_kernel_*"),
    ]
    binary = ["--kernel-binary", STORED / "oclgrind.kernels"]
    done = run(*binary, "--max-memory", "1M", *tests, env=environment("oclgrind", OCLGRIND_DATA_RACES="0"))
    assert len(done.results) == len(tests) and done.named("skip") == []
    # Oclgrind has faults of its own, so the yardstick is the same test with kernels from source.
    failed = done.named("fail")
    assert len(failed) < len(tests) / 2, done.failures()
    assert not failed or run("--max-memory", "1M", *failed, env=environment("oclgrind")).named("fail") == failed
