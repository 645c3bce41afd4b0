"""What users stored with each release still serves. Those releases wrote the files in tests/formats."""

import fnmatch
import re
import shutil

import pytest
from support.program import ROOT, environment, listed_tests, run, run_faulty
from support.quick_driver import Running, run_quick

from runner.result_files import on_stdout

FORMATS = ROOT / "tests/formats"
SEVEN_1 = ["sub_write", "sub_read", "sub_fill", "sub_map", "sub_migrate", "image_2d_copy", "alloc_limits"]
SEVEN_2 = ["sub_write", "sub_read_rect", "sub_fill", "sub_overlap_errors", "sub_map", "image_2d_copy", "alloc_limits"]
KNOWN_1 = ["--expect", FORMATS / "0.1.0/known.csv"]
KNOWN_2 = ["--expect", FORMATS / "0.2.0/baseline.csv"]
ROUTES = ["transfer_routes_plain", "alloc_limits"]


def after_plan(text):
    return text.split("\n", 2)[2]


def resume(tmp_path, name, *arguments):
    """Every stored line stays but for the plan, and the file that results can be read again."""
    stored = FORMATS / f"{name}.tap"
    journal = tmp_path / stored.name
    shutil.copy(stored, journal)
    done, again = (run_quick("", "--output", journal, "--resume", *arguments) for _ in range(2))
    assert done.code in (0, 1), done.err
    assert after_plan(journal.read_text()).startswith(after_plan(stored.read_text()))
    assert done.out == again.out == on_stdout(journal) and done.code == again.code
    return done


@pytest.mark.parametrize(
    "name, arguments, statuses",
    [
        ("0.1.0/plain", SEVEN_1, "pass pass fail pass pass skip pass"),
        ("0.1.0/killed", SEVEN_1, "pass pass pass pass fail skip pass"),
        ("0.1.0/failed-then-stopped", ["sub_fill", "alloc_limits"], "fail pass"),
        # The file lists sub_migrate as Crash, and now it passes.
        ("0.1.0/expect", [*KNOWN_1, *SEVEN_1], "pass pass known pass fail skip pass"),
        ("0.1.0/lava", ["--lava", *KNOWN_1, *SEVEN_1], "pass pass known pass fail skip pass"),
        (
            "0.1.0/two-expects",
            ["--expect", FORMATS / "0.1.0/ignored.csv", *KNOWN_1, *SEVEN_1],
            "pass pass known pass fail skip pass",
        ),
        ("0.2.0/killed", SEVEN_2, "pass fail pass pass pass skip pass"),
        ("0.2.0/failed-then-killed", ROUTES, "fail pass"),
        ("0.2.0/failed-then-stopped", ROUTES, "fail pass"),
    ],
)
def test_unfinished_run_resumes(tmp_path, name, arguments, statuses):
    done = resume(tmp_path, name, *arguments)
    assert done.code == 1 and done.statuses == statuses.split()


@pytest.mark.parametrize(
    "name, arguments, code",
    [
        ("clean", ["--max-memory", "1M", *SEVEN_2, "speed_fill"], 0),
        ("findings", ["--keep-going", *SEVEN_2], 1),
        ("known", [*KNOWN_2, "--keep-going", *SEVEN_2], 0),
        ("lava", ["--lava", *SEVEN_2], 1),
        ("shard", ["--shard", "2/8", "--max-memory", "1M"], 0),
        ("quick", ["--quick", "sub_*"], 1),
        ("cases", ["sub_fill/plain.*", "sub_write/*.inner"], 1),
    ],
)
def test_finished_run_is_printed_as_it_is(tmp_path, name, arguments, code):
    done = resume(tmp_path, f"0.2.0/{name}", *arguments)
    assert (done.code, done.out) == (code, (FORMATS / f"0.2.0/{name}.tap").read_text())


@pytest.mark.parametrize(
    "name, arguments",
    [
        ("0.1.0/all", ["--fail-fast"]),
        ("0.2.0/all", ["--fail-fast", "--max-memory", "1M"]),
        ("0.1.0/shard", ["--shard", "2/8", "--max-memory", "1M"]),
    ],
)
def test_run_of_another_table_goes_on_with_the_tests_that_it_lacks(tmp_path, name, arguments):
    had = re.findall(r"^# run: (\w+)", (FORMATS / f"{name}.tap").read_text(), re.MULTILINE)
    done = resume(tmp_path, name, *arguments)
    assert list(done.results) == had + [test for test in listed_tests(*arguments) if test not in had]
    assert done.named("fail") == (had[-1:] if "--fail-fast" in arguments else [])


def test_file_whose_plan_has_changed_stays_locked(tmp_path):
    arguments = ["--output", shutil.copy(FORMATS / "0.2.0/killed.tap", tmp_path), "--resume", *SEVEN_2, "sub_read"]
    with Running("fill:hang", *arguments) as first:
        assert first.reaches("# run: sub_fill") and "\n1..8\n" in (tmp_path / "killed.tap").read_text()
        assert "another run is writing" in run_quick("", *arguments).err


@pytest.mark.parametrize("arguments", [SEVEN_1[1:], ["--full", *SEVEN_1]])
def test_other_options_are_still_refused(tmp_path, arguments):
    done = run_quick("", "--output", shutil.copy(FORMATS / "0.1.0/plain.tap", tmp_path), "--resume", *arguments)
    assert done.code == 2 and "other options or tests" in done.err


def test_expectation_file_of_0_1_0_means_what_it_meant():
    done = run_faulty("fill:lost,migrate:crash", *KNOWN_1, *SEVEN_1)
    assert (done.code, done.err) == (0, "")
    assert done.statuses == ["pass", "pass", "known", "pass", "known", "skip", "pass"]


def test_expectation_file_of_0_2_0_means_what_it_meant():
    done = run_quick("fill:sub_origin_dropped,read_rect:crash,copy:error_swallowed", *KNOWN_2, "--keep-going", *SEVEN_2)
    assert (done.code, done.err) == (0, "")
    assert done.named("known") == ["sub_read_rect", "sub_fill", "sub_overlap_errors"]


@pytest.mark.exhaustive
@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_saved_kernels_serve_the_tests_that_they_served(version):
    """Between them these use each kernel in the file that Oclgrind can run. The file is LLVM bitcode."""
    tests = [
        "flags_read_write_plain",
        "sub_kernel",
        "migrate_one_device",
        "alloc_single_image2d_write_blocking",
        "ram_moving_inversions",
        *fnmatch.filter((FORMATS / "0.1.0/tests.txt").read_text().split(), "image_*_kernel_*"),
    ]
    binary = ["--kernel-binary", FORMATS / version / "oclgrind.kernels"]
    done = run(*binary, "--max-memory", "1M", *tests, env=environment("oclgrind", OCLGRIND_DATA_RACES="0"))
    assert len(done.results) == len(tests) and done.named("skip") == []
    # Oclgrind has faults of its own, so the yardstick is the same test with kernels from source.
    failed = done.named("fail")
    assert len(failed) < len(tests) / 2, done.failures()
    assert not failed or run("--max-memory", "1M", *failed, env=environment("oclgrind")).named("fail") == failed
