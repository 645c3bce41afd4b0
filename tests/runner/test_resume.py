"""--output and --resume."""

import signal

import pytest
from support.fpga import TWO_BANKS, xclbin
from support.program import ROOT, run, run_faulty, wait_until
from support.quick_driver import Running, run_quick

from runner.result_files import cut_after, on_stdout

TESTS = ("sub_write", "sub_fill/plain.*", "sub_map/plain.*", "image_2d_copy")
SWITCHES = "no_images,map:corrupts"


def record(path, *options, switches=SWITCHES):
    return run_quick(switches, "--output", path, *options, *TESTS)


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "run.tap"


def test_file_is_the_stream(journal):
    journal.write_text("something older and longer " * 1000)
    assert record(journal).out == on_stdout(journal)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("status", ["Pass", "Crash"])
def test_failure_before_a_signal_stands(journal, tmp_path, number, status):
    (tmp_path / "known.csv").write_text(f"transfer_routes_plain,{status}\n")
    arguments = ["--output", journal, "--expect", tmp_path / "known.csv"]
    arguments += ["transfer_routes_plain", "alloc_limits"]
    # A later case hangs, so the test cannot end before the signal.
    with Running("read:corrupts,read_rect:hang", *arguments) as running:
        assert running.reaches("# fail: ")
        running.end(number)
    done = run_quick("", *arguments, "--resume")
    assert done.code == 1 and done.statuses == ["fail", "pass"] and "wrong data" in done.lines("fail")[0]


def test_finished_run_is_printed_again_with_its_status(journal):
    first = record(journal)
    before = journal.read_bytes()
    again = record(journal, "--resume")
    assert (again.code, again.out) == (1, first.out) and journal.read_bytes() == before


def test_test_in_which_the_machine_died_fails_and_the_rest_go_on(journal):
    record(journal, switches="no_images")
    cut_after(journal, "# run: sub_fill\n", b"# no" + b"\0" * 5000)
    done = record(journal, "--resume", switches="no_images")
    assert done.code == 1 and done.out == on_stdout(journal) and done.statuses == ["pass", "fail", "pass", "skip"]
    assert "the run ended during this test" in done.results["sub_fill"].text


@pytest.mark.parametrize("options", [[], ["--lava"]])
def test_cut_at_every_line_ends_as_one_complete_stream(journal, tmp_path, options):
    (tmp_path / "known.csv").write_text("sub_fill,Flake\n")
    arguments = ["--output", journal, "--expect", tmp_path / "known.csv", *options, "sub_write/plain.inner"]
    arguments += ["sub_fill/plain.inner", "image_2d_copy"]
    first = run_quick("fill:lost", *arguments)
    lines = journal.read_text().splitlines(keepends=True)
    for count in range(len(lines) + 1):
        journal.write_text("".join(lines[:count]))
        done = run_quick("fill:lost", "--resume", *arguments)
        started = [line.split()[-1] for line in lines[:count] if line.startswith("# run: ")]
        finished = sum(line.startswith("ok ") for line in lines[:count])
        assert done.out == on_stdout(journal) and done.named("known") == ["sub_fill"]
        assert done.named("fail") == [name for name in started[finished:] if name != "sub_fill"]
        assert done.out.count("<LAVA") == first.out.count("<LAVA")


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"  \n"),
        lambda data: data.replace(b"# time: sub_write", b"# time: sub\0write"),
    ],
    ids=["crlf", "trailing_blanks", "zero_byte"],
)
def test_file_that_an_editor_or_the_disk_has_changed_loses_no_result(journal, change):
    first = record(journal)
    finished = change(journal.read_bytes())
    journal.write_bytes(finished)
    assert record(journal, "--resume").statuses == first.statuses and journal.read_bytes() == finished
    journal.write_bytes(finished[: finished.index(b"# run: sub_map")])
    done = record(journal, "--resume")
    assert done.statuses == first.statuses and done.out == on_stdout(journal)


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
        lambda text: text.replace("not ok 3", "ok 3"),
        lambda text: text.replace("format: 3", "format: 4"),
    ],
)
def test_foreign_or_damaged_file_is_refused_and_left_alone(journal, damage):
    record(journal)
    text = damage(journal.read_text())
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


def test_another_bitstream_under_the_same_name_is_refused(journal, tmp_path):
    image = tmp_path / "design.bin"
    arguments = ["--output", journal, "--resume", "--bitstream", image, "sub_write/plain.inner", "sub_map/plain.inner"]
    image.write_bytes(TWO_BANKS.read_bytes())
    assert run_faulty("card", *arguments).code == 0
    cut_after(journal, "ok 1 sub_write\n")
    before = journal.read_bytes()
    image.write_bytes(xclbin((1, 1, 1 << 20, "DDR[0]")))
    done = run_faulty("card", *arguments)
    assert done.code == 2 and "other contents" in done.err and journal.read_bytes() == before
    image.write_bytes(TWO_BANKS.read_bytes())
    assert run_faulty("card", *arguments).statuses == ["pass", "pass"]


def test_trace_keeps_the_case_that_killed_the_board(journal, tmp_path):
    trace = tmp_path / "trace"
    arguments = ["--output", journal, "--resume", "--trace", trace, "sub_fill/plain.inner", "sub_map/plain.inner"]
    with Running("fill:hang", *arguments) as running:
        assert running.reaches("# run: sub_fill")
        wait_until(lambda: "clEnqueueFillBuffer" in trace.read_text())
        running.end(signal.SIGKILL)
    before = trace.read_text()
    trace.write_text(before + "half a li" + "\0" * 5000)
    assert run_quick("", *arguments).statuses == ["fail", "pass"]
    assert trace.read_text().startswith(f"{before}crashed crash legal-call-survives the run ended during this test")
    program = tmp_path / "repro.c"
    assert run("repro", trace, "-o", program, command=[ROOT / "tools/board"]).code == 0
    assert "sub_fill/plain.inner" in program.read_text() and "clEnqueueFillBuffer" in program.read_text()
