"""--expect, from the command line to the result. tests/unit has the grammar and what each line means."""

import pytest
from support.program import run
from support.quick_driver import run_quick

TESTS = ("sub_write", "sub_fill", "sub_map")


@pytest.fixture
def expecting(tmp_path):
    def with_file(content, *options):
        (tmp_path / "known.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return run_quick("fill:lost", "--expect", tmp_path / "known.csv", *options, *TESTS)

    return with_file


def test_known_failure_is_a_skip_that_is_counted_apart(expecting):
    done = expecting("\ufeffTest;Status;Remark\r\nSUB_Fill;fail;see the bug report\r\n")
    assert (done.code, done.err) == (0, "") and done.named("known") == ["sub_fill"]
    assert "pass=2 fail=0 skip=0 known=1" in done.out and "wrong data" in done.results["sub_fill"].text


def test_files_add_up(expecting, tmp_path):
    (tmp_path / "more.csv").write_text("sub_map,Pass\nsub_write,Skip")
    done = expecting("sub_fill,Fail\nsub_map,Crash", "--expect", tmp_path / "more.csv")
    assert done.statuses == ["skip", "known", "pass"]


def test_unknown_name_is_a_warning(expecting):
    done = expecting("sub_fill,Fail\nsub_gone,Fail\nram_random,Fail\n")
    assert done.code == 0 and done.err.count("\n") == 1 and "known.csv:2: 'sub_gone' matches no test" in done.err


@pytest.mark.parametrize(
    "content, cause",
    [("\nsub_fill,Broken", "known.csv:2: the status 'Broken'"), ("sub_fill,Fail".encode("utf-16"), "UTF-16")],
)
def test_bad_file_is_refused(expecting, content, cause):
    done = expecting(content)
    assert (done.code, done.out) == (2, "") and cause in done.err


def test_endless_file_is_refused():
    assert "larger than" in run("--expect", "/dev/zero").err
