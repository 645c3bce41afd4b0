"""--output and --resume."""

import signal

import pytest
from support.program import ROOT, run
from support.quick_driver import Running, run_quick

TESTS = ("sub_write", "sub_fill/plain.*", "sub_map/plain.*", "image_2d_copy")
SWITCHES = "no_images,map:corrupts"


def record(path, *options, switches=SWITCHES):
    return run_quick(switches, "--output", path, *options, *TESTS)


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "run.tap"


def cut_after(path, text, tail=b""):
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.index(text.encode()) + len(text)] + tail)


def test_file_is_the_stream(journal):
    journal.write_text("something older and longer " * 1000)
    assert record(journal).out == journal.read_text()


@pytest.mark.parametrize(
    "tail", [b"", b"ok 2 sub_fi", b"ok 2 sub_fill", b"# no" + b"\0" * 5000, b"\0" * 9 + b"ok 2 sub_fill\n"]
)
def test_running_test_fails_and_the_rest_go_on(journal, tail):
    record(journal, switches="no_images")
    cut_after(journal, "# run: sub_fill\n", tail)
    done = record(journal, "--resume", switches="no_images")
    assert done.code == 1 and done.out == journal.read_text()
    assert done.statuses == ["pass", "fail", "pass", "skip"]
    assert "the run ended during this test" in done.results["sub_fill"].text


@pytest.mark.parametrize("options", [[], ["--lava"]])
def test_cut_at_every_line_ends_as_one_whole_stream(journal, tmp_path, options):
    (tmp_path / "known.csv").write_text("sub_fill,Flake\n")
    arguments = ["--expect", tmp_path / "known.csv", *options]
    first = record(journal, *arguments, switches="no_images,fill:lost")
    lines = first.out.splitlines(keepends=True)
    for count in range(len(lines) + 1):
        journal.write_text("".join(lines[:count]))
        done = record(journal, "--resume", *arguments, switches="no_images,fill:lost")
        started = [line.split()[-1] for line in lines[:count] if line.startswith("# run: ")]
        finished = sum(line.startswith("ok ") for line in lines[:count])
        assert done.out == journal.read_text() and done.named("known") == ["sub_fill"]
        assert done.named("fail") == [name for name in started[finished:] if name != "sub_fill"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("status", ["Pass", "Crash"])
def test_failure_before_a_signal_stands(journal, tmp_path, number, status):
    (tmp_path / "known.csv").write_text(f"sub_fill,{status}\n")
    arguments = ["--output", journal, "--expect", tmp_path / "known.csv", "sub_fill", "alloc_limits"]
    with Running("fill:lost,any:slow", *arguments) as running:
        assert running.reaches("# fail: ")
        running.end(number)
    done = run_quick("", *arguments, "--resume")
    assert done.code == 1 and done.statuses == ["fail", "pass"] and "wrong data" in done.results["sub_fill"].text


def test_rerun_after_a_resume_keeps_the_repeats(journal):
    record(journal, "--repeat", "3")
    cut_after(journal, "# run: sub_fill\n")
    assert "--repeat 3 sub_fill" in record(journal, "--resume", "--repeat", "3").results["sub_fill"].text


def test_finished_run_is_printed_again_with_its_status(journal):
    first = record(journal)
    again = record(journal, "--resume")
    assert (again.code, again.out) == (1, first.out) and journal.read_text() == first.out


def test_missing_file_starts_a_run(journal):
    assert len(record(journal, "--resume").results) == len(TESTS)


def test_recorded_seed_is_reused(journal):
    first = record(journal, "--seed", "random")
    cut_after(journal, "1 sub_write\n")
    again = record(journal, "--resume", "--seed", "random")
    assert again.lines("fail") == first.lines("fail") != []


@pytest.mark.parametrize(
    "options, switches, cause",
    [
        (["--full"], SWITCHES, "other options"),
        (["sub_read"], SWITCHES, "other options or tests"),
        (["sub_map/use_host_ptr.*"], SWITCHES, "other options or tests"),
        (["--keep-going"], SWITCHES, "other options"),
        (["--require", "sub_map"], SWITCHES, "other options"),
        (["--seed", "2"], SWITCHES, "from seed 1, not 2"),
        ([], "hostile_names", "another device"),
    ],
)
def test_other_run_is_refused_and_left_alone(journal, options, switches, cause):
    record(journal)
    cut_after(journal, "# run: sub_fill\n", b"half a li")
    before = journal.read_bytes()
    done = record(journal, "--resume", *options, switches=switches)
    assert (done.code, done.out) == (2, "") and cause in done.err and journal.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "my notes\n",
        lambda text: "\0\0data",
        lambda text: text.replace("not ok 3", "ok 3"),
        lambda text: text.replace("sub_write\n", "sub_wrote\n"),
        lambda text: text.replace("format: 3", "format: 4"),
    ],
)
def test_foreign_or_damaged_file_is_refused_and_left_alone(journal, damage):
    text = damage(record(journal).out)
    journal.write_text(text)
    done = record(journal, "--resume")
    assert done.code == 2 and str(journal) in done.err and journal.read_text() == text


def test_driver_that_is_not_up_yet_leaves_the_file_for_another_try(journal):
    record(journal)
    cut_after(journal, "# run: sub_fill\n")
    before = journal.read_bytes()
    assert record(journal, "--resume", switches="platforms:none").code == 3 and journal.read_bytes() == before
    assert len(record(journal, "--resume").results) == len(TESTS)


def test_result_file_of_format_1_is_read_whole():
    done = run("log", ROOT / "tests/formats/result-1.tap", command=[ROOT / "tools/board"])
    assert done.statuses == ["pass", "fail", "known", "skip"]
