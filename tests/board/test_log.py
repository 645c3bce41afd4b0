"""tools/board log: from a console's capture to clean TAP."""

import random
import shlex
import subprocess
import textwrap

import pytest
from board_tool.console import LONGEST_LINE, Untangler
from board_tool.results.capture import runs_in
from support.boards import BOARD, ON_HOST_DRIVER, QUICK, passes, prove, without_console
from support.program import ROOT, parse, run

from .streams import FORMATS, board, failed, fault, quiet, stream

GOOD = stream(("map_read", "pass"), ("image_copy", "skip"), ("map_write", "pass", "note: limited to 8 MiB"))
BAD = stream(
    ("map_read", "pass"),
    ("map_write", "fail", "fail: offset 64: expected 0x11, got 0x00", "rerun: clmemtest map_write"),
    ("image_copy", "skip"),
    ("fill_bytes", "known", "fail: CL_OUT_OF_RESOURCES", "rerun: clmemtest fill_bytes"),
    ("sub_overlap", "pass", "measure: sub_overlap rate 1.500 GB/s"),
)
BOOT = "U-Boot 2023.01\n\0\0Starting kernel ...\n[    0.000000] Linux version 6.1\n[    0.9] ok 1 kunit\nokay\n"
KERNEL = "[   12.345678] iommu: page fault at 0x1000\n"


def cleaned(text):
    (only,) = runs_in(text.encode())
    return "\n".join([*only.tap(), ""])


def log(text, *options):
    return board("log", *options, "-", stdin=text)


def each_line(form, text):
    return "".join(form.format(line=line, n=95 + n) for n, line in enumerate(text.splitlines()))


FORMS = {
    "crlf": "{line}\r\n",
    "cr cr lf": "{line}\r\r\n",
    "lf cr": "{line}\n\r",
    "cr": "{line}\r",
    "blank lines": "{line}\n\n",
    "padded": "{line}   \n",
    "colours": "\x1b]0;title\x07\x1b[1;32m{line}\x1b(B\x1b[m\n",
    "progress bar": "\r[=====               ] map_read 2 s 25%\x1b[K\r\x1b[K{line}\r\n",
    "minicom": "[2026-03-01 12:00:00.{n:03}] {line}\r\n",
    "grabserial": "[{n}.000001 0.000{n:03}] {line}\n",
    "ts": "Mar  1 12:00:00 {line}\n",
    "like the kernel's": "[{n:5}.123456] {line}\n",
    "ci job": "2026-03-01T12:00:00.{n:07}Z {line}\n",
    "container": "board-1  | {line}\n",
    "plain name": "[imx] {line}\n",
    "image build": "#12 0.{n} {line}\n",
    "line numbers": "{n:6}\t{line}\n",
    "journal": "Mar 01 12:00:00 rock5 clmemtest[{n}]: {line}\n",
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_way_of_capturing_makes_no_difference(form):
    torn = BAD.replace("not ok", f"not {KERNEL}ok").replace("ok 5 sub_", f"ok 5 sub_{KERNEL}{KERNEL}")
    assert cleaned(each_line(form, f"{BOOT}/ # ./clmemtest\n{torn}/ # echo ok\nok\n")) == BAD


def test_boards_that_share_a_log_are_told_apart():
    one, two = (each_line(f"board-{n}  | {{line}}\n", text).splitlines() for n, text in enumerate([BAD, GOOD]))
    mixed = [line for pair in zip(one, two + ["db-1     | ok 1 ready"] * len(one)) for line in pair]
    assert ["\n".join([*found.tap(), ""]) for found in runs_in("\n".join(mixed).encode())] == [BAD, GOOD]


def wrapped(text, width):
    return [line[at : at + width] for line in text.splitlines() for at in range(0, len(line), width)]


@pytest.mark.parametrize("width", [80, 100, 132])
def test_lines_that_a_screen_has_wrapped_are_joined(width):
    tap = (ROOT / "tests/formats/result-1.tap").read_text()
    assert cleaned("\r\n".join(wrapped(BOOT + tap, width))) == tap
    assert cleaned("\n".join(row.rstrip() for row in wrapped(tap, width))) == tap
    assert cleaned("\n".join(wrapped(each_line("[12:00:00] {line}\n", tap), width))) == tap
    assert cleaned(each_line("board-1  | {line}\n", "\n".join(wrapped(tap, width)))) == tap


def test_a_message_that_cannot_be_joined_is_not_cut_without_a_word():
    tap = stream(("map_read", "fail", "fail: " + "wrong data " * 9 + "in buffer1"))
    done = log("\n".join(row for line in tap.splitlines() for row in textwrap.wrap(line, 72)))
    assert done.code == 1 and "may be cut" in done.err and "in buffer1" in done.err


@pytest.mark.parametrize("tap", [GOOD, BAD])
def test_what_follows_a_complete_run_does_not_spoil_it(tap):
    tails = ["".join(tap.splitlines(keepends=True)[-count:]) for count in (1, 2, 6)]
    for after in [*tails, "Bail out! no network\n", "TAP version 13\n1..2\nBail out! no network\n"]:
        assert cleaned(f"{tap}/ # next\n{after}") == tap
    assert cleaned(tap.replace("# run: map_write", "Bail out! no network\n# run: map_write")) == tap


def test_the_closing_line_of_another_run_is_no_repeat():
    assert log(GOOD + BAD.splitlines()[-1]).code == 3


def test_the_work_for_each_line_of_a_system_log_is_bounded():
    line, untangler = "Dec 25 10:00:00 b kernel: [    1.000000] usb 1-1: new device", Untangler()
    for _ in range(1000):
        list(untangler.feed(line))
        assert len(untangler.head) <= LONGEST_LINE + len(line)
    assert cleaned(f"{line}\n" * 1000 + BAD) == BAD


def test_findings_and_the_verdict_come_out_unchanged():
    tap = stream(failed("fill_bytes", "a", "b"), ("map_read", "pass", "time: map_read 0.5"), verdict="data not safe")
    assert cleaned(BOOT + tap) == tap
    assert passes(cleaned(tap.replace("not ok", "ok").replace("# fail:", "").replace("# rerun:", ""))) == ["map_read"]


def test_all_lines_of_format_3_come_out_unchanged():
    test = (*failed("fill_bytes", "a"), "call: clFinish", "traits: 12", "unselected: 2 cases", "passed: b c")
    tap = stream(test, closing=[*fault(1, "fill", "fill_bytes/a"), "feature: fills avoid; faults: 1"])
    tap = tap.replace("# run:", "# bank 0: DDR[0], 16 GiB\n# run:")
    assert cleaned(BOOT + tap) == tap


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_quiet_stream_is_read_like_any_other(form):
    tap = quiet(BAD)
    done = log(each_line(form, BOOT + tap.replace("not ok", f"not {KERNEL}ok")))
    assert (done.code, done.out, done.err) == (1, tap, "")


def test_a_quiet_failure_is_not_split_into_a_pass():
    tap = quiet(BAD)
    for message in ("not mali: job timed out\nok", "[    1.000000] resetting... not ok"):
        assert cleaned(tap.replace("not ok", message)) == tap
    for at in range(len(tap)):
        assert cleaned(tap[:at] + KERNEL + tap[at:]) == tap, at


def test_a_truncated_quiet_stream_keeps_its_results_and_may_be_resumed():
    first = quiet(BAD).partition("ok 3")[0]
    done = log(first)
    assert (done.code, done.out) == (3, f"{first}Bail out! the output stops after 2 results\n")
    second = quiet(BAD.replace("# run: image_copy", "# resumed: after 2 results"))
    assert cleaned(first + BOOT + second) == second


def test_a_later_version_may_resume_a_run_with_more_tests():
    first = BAD.replace("1..5", "1..4").partition("# run: image_copy")[0]
    second = BAD.replace("# run: image_copy", "# resumed: after 2 results\n# run: image_copy")
    assert cleaned(first + second) == second
    assert (
        log(first + GOOD.replace("map_write", "map_other").replace("# run: image", "# resumed: 1\n# run: image")).code
        == 3
    )


@pytest.mark.parametrize("path", sorted(FORMATS.glob("**/*.tap")), ids=lambda path: f"{path.parent.name}/{path.name}")
def test_the_files_of_earlier_releases_lose_no_line(path):
    tap, done = path.read_text(), board("log", path)
    assert done.out.startswith(tap) and (done.code == 3) == ("# end:" not in tap)
    for form in ("html", "junit"):
        assert board("report", "--format", form, path).code == 0


def test_a_log_copied_from_a_web_page():
    assert cleaned("\ufeff" + BAD.replace(" ", "\xa0").rstrip()) == BAD


def test_a_kernel_message_may_land_anywhere():
    for at in range(len(BAD)):
        assert cleaned((BAD[:at] + KERNEL + BAD[at:]).replace("\n", "\r\n")) == BAD, at


@pytest.mark.parametrize("line", ["TAP version 13", "ok 1 map_read", "not ok 2 map_write", "ok 3 image_copy # SKIP"])
def test_a_kernel_message_with_no_stamp_may_land_in_a_result(line):
    start = BAD.index(line)
    for at in range(start, start + len(line)):
        assert cleaned(BAD[:at] + "mali: job timed out\n" + BAD[at:]) == BAD, BAD[start:at]


def test_a_result_behind_an_unfinished_kernel_message_is_kept():
    assert cleaned(BAD.replace("not ok", "[    1.000000] resetting... not ok")) == BAD


def test_driver_text_is_not_taken_for_the_kernel_or_for_tap():
    texts = ["output: [    1.000000] ready", "output: 1.5 TAP version 13", "output: ok 1 map_read", "output: größe"]
    for text in texts:
        tap = stream(("map_read", "fail", text, text))
        assert cleaned(tap) == tap


@pytest.mark.parametrize("options", [[], ["--lava"]])
def test_real_output_comes_out_unchanged_and_prove_reads_it(options, tmp_path):
    (tmp_path / "known").write_text("map_flag_errors,Fail\n")
    tap = run(
        "flags_queries", "flags_errors", "map_flag_errors", "p2p_amd_errors", "--expect", tmp_path / "known", *options
    ).out
    assert [result.status for result in parse(tap).values()] == ["pass", "pass", "known", "skip"]
    capture = (BOOT + tap.replace("ok 2", f"o{KERNEL}k 2")).replace("\n", "\r\n")
    done = log(capture)
    assert (done.code, done.out, done.err) == (0, tap, "")
    assert prove(done.out, tmp_path).returncode == 0
    assert prove(capture, tmp_path).returncode != 0


def test_a_failure_is_status_1_and_fails_prove(tmp_path):
    done = log(BAD.replace("not ok", f"not {KERNEL}ok"))
    assert (done.code, done.named("fail")) == (1, ["map_write"])
    assert "Failed test:  2" in prove(done.out, tmp_path).stdout


def test_a_dead_board_fails_the_running_test_and_keeps_the_consoles_last_lines(tmp_path):
    done = log(GOOD[: GOOD.index("ok 3")] + "[   13.000000] Kernel panic - not syncing\n" + BOOT)
    assert done.code == 3
    assert done.out.endswith("not ok 3 map_write\nBail out! the output stops during map_write\n")
    assert "# console: [   13.000000] Kernel panic" in done.out
    assert prove(done.out, tmp_path).returncode != 0
    assert (log(done.out).code, log(done.out).out) == (3, done.out)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("ok 1 map_read\n", "", "result 1 was lost"),
        ("# run: image_copy\nok 2 image_copy # SKIP no image support\n", "", "result 2 was lost"),
        ("ok 1 map_read\n", "ok 1 map_read\nok 1 map_read\n", "result 1 is out of order"),
        ("ok 1 map_read", "ok 1 map_reed", "do not match"),
        (" # SKIP no image support", "", "do not match"),
        ("pass=2", "pass=3", "do not match"),
        ("1..3", "1..4", "result 4 was lost"),
        ("# end:", "", "the output stops after 3 results"),
        ("TAP version 13\n", "", "the start of the run is missing"),
        ("format: 3", "format: 4", "from a later clmemtest"),
    ],
)
def test_damage_is_named(old, new, problem):
    *_, last = cleaned(GOOD.replace(old, new)).splitlines()
    assert last.startswith("Bail out! ") and problem in last


def test_a_failure_that_only_the_totals_know_of_withdraws_the_passes():
    damaged = BAD[: BAD.index("# fail: offset")] + BAD[BAD.index("ok 2 map_write") :]
    assert passes(cleaned(damaged)) == []


def damage(text, rng):
    # Half of it is aimed at the weak spot.
    at = max(0, text.find("not ok")) + rng.randrange(-2, 6) if rng.random() < 0.5 else rng.randrange(len(text) + 1)
    lines = text.splitlines(keepends=True) or [""]
    line = rng.randrange(len(lines))
    return rng.choice(
        [
            text[:at] + text[at + rng.choice([1, 2, 4, 16, 64, 256]) :],
            text[: max(0, at - rng.randrange(100))] + text[at + rng.randrange(5) :],
            text[:at] + chr(rng.randrange(256)) + text[at + 1 :],
            text[:at] + rng.choice([KERNEL, KERNEL.strip(), "oops\n", "\n", "\r", "\x1b[", "# "]) + text[at:],
            text[:at],
            "".join(lines[:line] + lines[line + 1 :]),
            "".join(lines[:line] + [rng.choice(lines)] + lines[line:]),
        ]
    )


@pytest.mark.parametrize(("original", "tries"), [(BAD, 4000), (quiet(BAD), 1000)], ids=["full", "quiet"])
def test_no_damage_turns_a_failure_into_a_pass(original, tries):
    rng = random.Random(1)
    complete = 0
    for _ in range(tries):
        capture = original
        for _ in range(rng.randint(1, 4)):
            capture = damage(capture, rng)
        runs = runs_in(capture.encode())
        for found in runs:
            assert found.exit_status() != 0, capture
            tap = "\n".join([*found.tap(), ""])
            assert all(again.exit_status() != 0 for again in runs_in(tap.encode())), capture
            if not found.problem:
                complete += 1
                assert [result.status for result in parse(tap).values()] == ["pass", "fail", "skip", "known", "pass"]
            # With the totals and every trace of the failure gone, nothing can tell; the run is then incomplete.
            if found.end == BAD.splitlines()[-1]:
                assert "map_write" not in passes(tap), capture
    assert 0.05 < complete / tries < 0.9


def test_a_resumed_run_replaces_its_first_part(tmp_path):
    arguments = [*ON_HOST_DRIVER, *QUICK, "--output", tmp_path / "run.tap", "--resume"]
    first = run(*arguments).out
    first = first[: first.index("ok 2")]
    (tmp_path / "run.tap").write_text(first)
    second = run(*arguments).out
    done = log(first + BOOT + second)
    assert (done.code, without_console(done.out), done.err) == (1, second, "")
    assert "console: U-Boot 2023.01" in done.results["flags_errors"].comments


def test_a_later_run_does_not_hide_an_earlier_one():
    assert (log(BAD + BOOT + GOOD).code, log(GOOD[: GOOD.index("ok 3")] + BOOT + GOOD).code) == (1, 3)
    done = log(BAD + GOOD)
    assert done.out == GOOD and "run 1: pass=2 fail=1" in done.err and "--run N" in done.err
    assert (log(BAD + GOOD, "--run", 1).out, log(BAD + GOOD, "--run", 2).code) == (BAD, 0)


def test_the_tap_of_other_programs_is_left_out():
    assert cleaned(f"TAP version 13\n1..1\n# selftests: timers\nnot ok 1 nanosleep\n{GOOD}") == GOOD


def test_the_programs_own_bail_out_is_kept(tmp_path):
    tap = run("--library", tmp_path / "none.so", *QUICK).out
    done = log(BOOT + tap)
    assert "Bail out!" in tap and (done.code, done.out) == (3, tap)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["log", "missing"], "'missing': No such file"),
        (["log", "."], "Is a directory"),
        (["log", "empty"], "'empty' is empty"),
        (["log", "boot"], "'boot' has no line 'TAP version 13'"),
        (["log", "good", "--run", "2"], "the last run in 'good' is number 1"),
        (["log", "good", "--run", "0"], "'0' is not a whole number"),
        (["report", "good", "boot"], "'boot' has no line"),
        (["report", "good", "-o", "./good"], "would overwrite"),
        (["report", "good", "-o", "link"], "--output would overwrite 'good'"),
        (["baseline", "good", "--update", "link"], "--update would overwrite 'good'"),
        (["baseline", "good", "--update", "boot"], "'boot' is no expectation file"),
        (["compare", "--slower", "-5", "good", "good"], "is not a percentage"),
        (["serial", "--capture", "link", "port", "good"], "--capture would overwrite 'good'"),
        (["serial", "--capture", "boot", "--dir", "d", "--copy", "boot", "port", "good"], "would overwrite 'boot'"),
        (["serial", "--capture", "good", "port", "missing"], "'missing': No such file"),
        (["serial", "--fetch", "/data/good", "port", "good"], "--fetch would overwrite 'good'"),
        (["serial", "--fetch", "a/new", "--fetch", "b/new", "port", "good"], "--fetch would overwrite 'new'"),
        (["serial", "--fetch", "/data/", "port", "good"], "--fetch needs the name of a file"),
        (["ssh", "-F", "boot", "--fetch", "boot", "host", "good"], "--fetch would overwrite 'boot'"),
        (["report", "good", "-o", "no/page.html"], "'no/page.html': No such file"),
        (["serial", "port"], "required: PROGRAM"),
        (["serial", "port", "missing"], "'missing': No such file"),
        (["serial", "--silence", "soon", "port", "good"], "'soon' is not a number of seconds"),
        (["serial", "--env", "A B=1", "port", "good"], "is not NAME=VALUE"),
        (["serial", "--copy", "boot", "port", "good"], "--copy needs --dir"),
        (["serial", "--reboots", "1", "port", "good"], "--reboots needs --output FILE --resume"),
        (["serial", "--reset", "true", "port", "good"], "--reset needs --reboots"),
        ([], "required: COMMAND"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))  # with no ssh to start, a check that fails reaches no host
    for name, text in {"empty": "", "boot": BOOT, "good": GOOD}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "link").hardlink_to(tmp_path / "good")
    done = board(*arguments, cwd=tmp_path)
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1) and cause in done.err
    assert [(tmp_path / name).read_text() for name in ("boot", "good")] == [BOOT, GOOD]


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("log good >&-", 2, "'stdout': Bad file descriptor"),
        ("baseline good >/dev/full", 2, "'stdout': No space left on device"),
        ("--help >/dev/full", 2, "'stdout': No space left on device"),
        ("log - <&-", 2, "'-' is empty"),
        ("report - -o good <good", 2, "--output would overwrite '-'"),
        ("report good -o page.html <&- >&- 2>&- && grep -q map_read page.html", 0, ""),
        ("log missing 2>&-", 2, ""),
        ("log missing 2>/dev/full", 2, ""),
    ],
)
def test_closed_and_full_standard_streams(command, status, message, tmp_path):
    (tmp_path / "good").write_text(GOOD)
    done = subprocess.run(f"{shlex.join(BOARD)} {command}", shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (status, "", message and f"board: {message}\n")


def test_a_reader_that_has_gone_gets_no_message():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*BOARD, "log", "-"], **pipes) as child:
        child.stdout.close()  # before the tool has its input
        child.stdin.write(GOOD.encode())
        child.stdin.close()
        assert (child.wait(), child.stderr.read()) == (3, b"")
