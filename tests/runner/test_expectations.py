"""--expect."""

import pytest
from support.program import run
from support.quick_driver import run_quick

TESTS = ("sub_write", "sub_fill", "sub_map")


@pytest.fixture
def expecting(tmp_path):
    def with_file(content, switches="fill:lost", *options):
        path = tmp_path / "known.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return run_quick(switches, "--expect", path, *options, *TESTS)

    return with_file


@pytest.mark.parametrize(
    "content",
    [
        "sub_fill,Fail\n",
        "sub_fill,Fail",
        "\ufeff# known, and why\r\n\r\nsub_fill,Fail\r\n",
        "sub_write,Pass\rsub_fill,Fail\r",
        "  SUB_Fill \t, FAIL  # see the bug\n\n",
        '"sub_fill","Fail",\n,,\n',
        "sub_fi*,fail\n",
        "sub_fill,Fail\nsub_*,Pass\n",
        "sub_fill,Crash\nsub_fill,Fail\n",
        "sub_*,Flake\n",
        "sub_fill;Fail\n",
        "sub_fill\tFail\n",
        "Test,Status,Time\nsub_fill,Fail,0.5\n",
        "sub_write,UnexpectedPass,0.013\nsub_fill,ExpectedFail,1.2e-3\nsub_map,Warn,0\n",
        "sub_write,UnexpectedImprovement(Pass)\nsub_fill,KnownFlake\nsub_map,Missing\n",
    ],
)
def test_known_failure_is_a_skip_that_is_counted_apart(expecting, content):
    done = expecting(content)
    assert (done.code, done.err) == (0, "") and done.named("known") == ["sub_fill"]
    assert "pass=2 fail=0 skip=0 known=1" in done.out and "wrong data" in done.results["sub_fill"].text


@pytest.mark.parametrize("status", ["Fail", "Crash", "Timeout"])
@pytest.mark.parametrize("mistake, kind", [("lost", "Fail"), ("crash", "Crash"), ("hang", "Timeout")])
def test_only_the_listed_kind_of_failure_is_known(expecting, status, mistake, kind):
    done = expecting(f"sub_fill,{status}", f"fill:{mistake}", "--timeout", "1")
    assert done.results["sub_fill"].status == ("known" if status == kind else "fail")


def test_unexpected_pass_fails(expecting):
    done = expecting("sub_fill,Fail", "")
    assert done.code == 1 and "unexpected pass" in done.results["sub_fill"].text


@pytest.mark.parametrize("status", ["Fail", "Flake"])
def test_skip_that_require_forbids_is_never_known(tmp_path, status):
    (tmp_path / "known.csv").write_text(f"image_2d_copy,{status}")
    done = run_quick("", "--expect", tmp_path / "known.csv", "--require", "image_*", "image_2d_copy")
    assert done.code == 1 and "--require forbids" in done.out


def test_files_add_up_and_the_later_one_wins(expecting, tmp_path):
    (tmp_path / "more.csv").write_text("sub_map,Pass\nsub_write,Skip")
    done = expecting("sub_fill,Fail\nsub_map,Crash", "fill:lost", "--expect", tmp_path / "more.csv")
    assert done.statuses == ["skip", "known", "pass"]


def test_skip_is_not_run(expecting):
    done = expecting("sub_fill,Skip", "fill:crash")
    assert done.code == 0 and done.named("skip") == ["sub_fill"] and "run: sub_fill" not in done.out


def test_unknown_name_is_a_warning(expecting):
    done = expecting("sub_fill,Fail\nsub_gone,Fail\nram_random,Fail\n")
    assert done.code == 0 and done.err.count("\n") == 1 and "known.csv:2: 'sub_gone' matches no test" in done.err


@pytest.mark.parametrize(
    "content, cause",
    [
        ("# fine\r\n\r\nsub_fill\r\n", "known.csv:3: 'sub_fill' has no status; write sub_fill,Fail or"),
        ("sub_fill Fail", "known.csv:1: 'sub_fill Fail' is not of the form name,Status"),
        ("sub_fill,Fail\nname,status", "known.csv:2: the status 'status'"),
        (",Fail", "known.csv:1:"),
        ("\nsub_fill,Broken", "known.csv:2: the status 'Broken'"),
        ("sub_fill,Fail".encode("utf-16"), "UTF-16"),
        pytest.param("#" * (1 << 20) + "\n", "larger than 1 MiB", id="too large"),
    ],
)
def test_bad_file_is_refused(expecting, content, cause):
    done = expecting(content)
    assert (done.code, done.out) == (2, "") and cause in done.err


def test_largest_file_is_read_to_its_end(expecting):
    line = "\nsub_fill,Fail"
    assert expecting("#" * ((1 << 20) - len(line)) + line).code == 0


def test_endless_file_is_refused():
    assert "larger than" in run("--expect", "/dev/zero").err
