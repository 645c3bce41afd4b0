"""The command line: selection, values and refusals."""

import os
import re
import subprocess

import pytest
from support.program import FAULTY, PROGRAM, ROOT, listed_tests, run, run_faulty
from support.quick_driver import quick_environment, run_quick

FAMILIES = "flags alloc migrate cmdbuf p2p transfer fill rect map sub image svm order life ram speed"
FAMILIES += " arg kernel flight usm import model"
NO_DRIVER = {**os.environ, "OCL_ICD_VENDORS": "/nonexistent"}


def test_list_names_and_purposes_without_a_driver():
    done = run("--list", "--library", "/nonexistent.so", env=NO_DRIVER)
    rows = [line.split(None, 1) for line in done.out.splitlines()]
    names = [name for name, purpose in rows]
    assert done.code == 0 and len(set(names)) == len(names)
    assert all(re.fullmatch("[a-z0-9_]+", name) for name in names)
    assert {name.split("_")[0] for name in names} == set(FAMILIES.split())


def test_the_twelve_allocation_tests_have_their_names():
    expected = {
        f"alloc_{count}_{kind}_{mode}"
        for count in ("single", "multiple")
        for kind in ("buffer", "image2d_read", "image2d_write")
        for mode in ("blocking", "non_blocking")
    }
    assert set(listed_tests("alloc_*blocking")) == expected


def test_help_and_man_page_name_the_same_options():
    page = subprocess.run(["man", "--warnings", "-l", ROOT / "docs/clmemtest.1"], capture_output=True, text=True)
    options = set(re.findall(r"--[a-z-]+[a-z]", run("--help").out))
    assert page.stderr == "" and options == set(re.findall(r"--[a-z-]+[a-z]", page.stdout))
    assert options == {
        f"--{name}"
        for name in re.findall(r'\{"([a-z-]+)", \w+_argument', (ROOT / "src/runner/options/options.cpp").read_text())
    }


def test_version():
    assert re.fullmatch(r"clmemtest \d+\.\d+\.\d+\n", run("--version").out)


@pytest.mark.parametrize(
    "arguments, named",
    [
        ("--bogus", "'--bogus'"),
        ("-x", "'-x'"),
        ("--no", "'--no'"),
        ("--seed", "--seed needs a value"),
        ("--full=yes", "--full takes no value"),
        ("--seed -1", "'-1'"),
        ("--seed 99999999999999999999", "--seed"),
        ("--repeat 0", "--repeat"),
        ("--timeout 0", "--timeout"),
        ("--timeout nan", "--timeout"),
        ("--duration 5x", "'5x'"),
        ("--max-memory 512", "at least 1 MiB"),
        ("--max-memory 1,5G", "'1,5G'"),
        ("--arena 1e9", "--arena"),
        ("--alloc-percent 101", "--alloc-percent"),
        ("--shard 0/2", "--shard"),
        ("--shard 3/2", "--shard"),
        ("--shard 2", "--shard"),
        ("--opencl-version 1.3", "one of 1.0, 1.1"),
        ("--bank -1", "--bank"),
        ("--device=", "--device"),
        ("nothing_*", "'nothing_*' matches no test"),
        ("--exclude *", "no test to run"),
        ("--resume", "--resume needs --output"),
        ("--isolate --no-fork", "exclude each other"),
        ("--output /nonexistent/run.tap", "/nonexistent/run.tap"),
        ("--expect /nonexistent.csv", "/nonexistent.csv"),
    ],
)
def test_bad_usage_gets_one_line(arguments, named):
    done = run(*arguments.split())
    assert (done.code, done.out) == (2, "")
    assert done.err.count("\n") == 1 and named in done.err


def test_an_argument_cannot_add_a_line():
    assert run("x\nok 1 fake").err.count("\n") == 1


@pytest.mark.parametrize(
    "typed, meant", [("512M", "512 MiB"), ("512MiB", "512 MiB"), ("1.5g", "1.50 GiB"), ("2 GB", "2 GiB")]
)
def test_sizes_as_people_type_them(typed, meant):
    assert f"budget {meant}," in run_quick("", "--max-memory", typed, "alloc_limits").out


def reached(done):
    assert done.code == 0, done.out
    return float(re.search(r"measure: \w+ reached (\S+) MiB", done.out)[1])


def test_default_budget_is_256_mib_and_says_so():
    done = run("alloc_single_buffer_blocking")
    assert reached(done) == 256 and "limited to 256 MiB of" in done.out


def test_alloc_percent_scales_to_whole_mebibytes():
    assert reached(run("--max-memory", "50M", "--alloc-percent", "25%", "alloc_multiple_buffer_blocking")) == 12
    assert reached(run("--max-memory", "2M", "--alloc-percent", "1", "alloc_single_buffer_blocking")) == 1


def test_no_fill_and_no_execute_say_what_went_unchecked():
    arguments = ["--max-memory", "8M", "alloc_single_buffer_blocking"]
    done = run_faulty("build:abort", "--no-execute", *arguments)
    assert done.code == 0 and "went unchecked" in done.out
    assert run_faulty("write:offsets_16_bits", "--no-execute", *arguments).code == 1
    done = run_faulty("write:one_short,build:abort", "--no-fill", *arguments)
    assert done.code == 1
    assert "only the last 16 bytes" in run("--no-fill", *arguments).out


def lost_fill(*arguments):
    comments = run_quick("fill:lost", "sub_fill", *arguments).results["sub_fill"].comments
    return next(line for line in comments if line.startswith("fail: "))


def test_data_depends_on_the_seed_and_not_on_other_tests():
    assert lost_fill() == lost_fill("sub_write", "flags_errors") != lost_fill("--seed", "2")


def test_random_seeds_differ_and_are_printed():
    assert (
        len({re.search(r"# seed: (\d+)", run_quick("", "--seed", "random", "alloc_limits").out)[1] for _ in range(3)})
        > 1
    )


def test_repeats_are_one_result_and_the_rerun_reaches_the_failing_round():
    assert "measure: sub_fill rounds 3 count" in run_quick("", "--repeat", "3", "sub_fill").results["sub_fill"].text
    text = run_quick("fill:lost_rarely", "--repeat", "500", "sub_fill").results["sub_fill"].text
    assert "--repeat 100 sub_fill/" in text


@pytest.mark.parametrize("name", [b"plain.so", b"it's $a \\ %s.so", b"caf\xe9\n\x1b<LAVA %d\\'.so"])
def test_rerun_line_repeats_the_failure_in_a_shell(tmp_path, name):
    library = tmp_path / os.fsdecode(name)
    library.symlink_to(FAULTY)
    first = run_quick("fill:lost", "--library", library, "sub_write", "sub_fill")
    command = re.search("^# rerun: (.*)", first.out, re.MULTILINE)[1]
    assert " --device 0 " in command and "the tests from sub_write on ran before it in this worker" in first.out
    again = run("-c", command, command=["sh"], env=quick_environment("fill:lost"))
    assert again.named("fail") == ["sub_fill"] and "ran before it" not in again.out
    assert re.search("# fail: .*", again.out)[0] in first.out


def test_require_turns_a_skip_into_a_failure():
    done = run_quick("", "--require", "image_2d_*", "image_2d_copy", "image_3d_copy")
    assert done.code == 1 and done.named("skip") == ["image_3d_copy"]
    assert "--require forbids this skip: no image support" in done.results["image_2d_copy"].text


def test_quick_run_keeps_a_required_test():
    costly = next(name for name in listed_tests("image_*") if name not in listed_tests("--quick", "image_*"))
    done = run_quick("", "--quick", "--require", costly, costly, "sub_fill")
    assert done.code == 1 and done.named("fail") == [costly]


@pytest.mark.exhaustive
def test_smallest_arena_runs_the_same_tests():
    small = run_faulty("", "--max-memory", "4M", "--arena", "1M")
    assert small.code == 0, small.failures()
    assert run_faulty("", "--max-memory", "4M", *small.named("skip")).named("pass") == []


def test_arena_that_cannot_be_reserved():
    done = run("--arena", "8000000T", "alloc_limits")
    assert done.code == 3 and "Bail out! cannot reserve an arena" in done.out


def test_no_static_constructors():
    sections = subprocess.run(["objdump", "-h", PROGRAM], capture_output=True, text=True, check=True).stdout
    # One entry is the C runtime's own.
    assert int(re.search(r"\.init_array +(\w+)", sections)[1], 16) <= 8
