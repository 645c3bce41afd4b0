"""Cases: selecting them, listing them as known, and going on after one of them is lost."""

import fnmatch
import os
import re
import signal

import pytest
from support.program import listed_tests, run_faulty
from support.quick_driver import Running, run_quick

from runner.timeouts import run_quick_with_timeout

# A case for each pair of a way in and a way out, so a fault in one call fails a known few.
ROUTES = "transfer_routes_plain"
BAD_RECT = "read_rect:corrupts"
PIDS = "platforms:print_pid"


def cases(glob):
    return fnmatch.filter(listed_tests(f"{ROUTES}/*"), f"{ROUTES}/{glob}")


def traced(path):
    return re.findall(r"^case (\S+)", path.read_text(), re.MULTILINE)


@pytest.fixture
def expecting(tmp_path):
    def with_lines(lines, switches, *arguments):
        (tmp_path / "known.csv").write_text("".join(f"{ROUTES}{line}\n" for line in lines.split()))
        return run_quick(switches, "--expect", tmp_path / "known.csv", *(arguments or [ROUTES]))

    return with_lines


def test_patterns_and_exclusions_select_cases(tmp_path):
    selection = [f"{ROUTES}/in_map.*", f"{ROUTES}/*.out_map", "--exclude", "transfer_*/*copy*"]
    wanted = [name for name in cases("*map*") if "copy" not in name]
    assert listed_tests(*selection) == wanted
    done = run_faulty("", *selection, "--trace", tmp_path / "trace")
    assert done.named("pass") == [ROUTES] and traced(tmp_path / "trace") == wanted
    assert [f"{ROUTES}/{name}" for name in " ".join(done.lines("passed")).split()] == wanted
    assert done.lines("unselected") == [f"{len(cases('*')) - len(wanted)} cases"]


def test_case_fails_alone_as_among_the_others():
    among = run_quick(BAD_RECT, ROUTES)
    assert list(among.findings) == cases("*.out_rect")
    for message, rerun in zip(among.lines("fail"), among.lines("rerun"), strict=True):
        alone = run_quick(BAD_RECT, rerun.split()[-1])
        assert alone.lines("fail") == [message] and list(alone.findings) == [rerun.split()[-1]]


@pytest.mark.parametrize("listed, status", [("Fail(data)", "known"), ("Fail(refusal)", "fail"), ("Skip", "pass")])
def test_lines_for_cases(expecting, listed, status):
    done = expecting(f"/*.out_rect,{listed}", BAD_RECT)
    assert done.statuses == [status] and done.err == "" and "out_rect" not in "".join(done.lines("passed"))
    skipped = f"{len(cases('*.out_rect'))} cases listed as Skip in the --expect file"
    assert (skipped in done.lines("left")) == (listed == "Skip")


def test_known_cases_hide_no_other_and_leave_it_its_explanation(tmp_path):
    names = listed_tests("transfer_write_blocking/*")
    (tmp_path / "known.csv").write_text(f"transfer_write_blocking/*,Flake\n{names[-1]},Pass\n")
    done = run_quick("write:lost", "--expect", tmp_path / "known.csv", "transfer_write_blocking")
    assert done.code == 1 and done.lines("rerun")[-1].endswith(names[-1]) and len(done.lines("rerun")) <= 8
    assert "after: clEnqueueWriteBuffer" in done.out.split("# fail: ")[-1]


def test_crash_after_a_known_failure_is_new(expecting):
    for lines in (",Fail", "/*.out_rect,Fail"):
        done = expecting(lines, f"{BAD_RECT},write_rect:crash", ROUTES, "--exclude", "*/in_rect.out_[tmcr]*")
        assert done.code == 1 and set(done.findings.values()) == {"data", "crash"}


def test_crash_that_a_fresh_worker_does_not_repeat_is_new_too(tmp_path):
    (tmp_path / "known.csv").write_text(f"{ROUTES},Fail\n")
    (tmp_path / "hold").touch()
    selection = [ROUTES, "--exclude", "*/in_rect.out_[tmcr]*"]
    switches = f"{BAD_RECT},hold_write_rect:{tmp_path}/hold"
    with Running(switches, "--expect", tmp_path / "known.csv", *selection) as running:
        assert running.reaches("# output: holding")
        (worker,) = set(running.processes()) - {running.child.pid}
        os.kill(worker, signal.SIGKILL)
        (tmp_path / "hold").unlink()
        done = running.end()
    assert done.code == 1 and done.findings[f"{ROUTES}/outside_cases"] == "crash"


def test_crash_in_the_diagnosis_of_a_known_failure_is_known(expecting):
    done = expecting(",Fail", f"{BAD_RECT},read:crash", f"{ROUTES}/in_transfer.out_rect")
    assert done.statuses == ["known"] and done.lines("fail") and done.lines("crash")


def test_unknown_case_in_the_file_is_a_warning(expecting):
    done = expecting("/nothing,Fail", "")
    assert done.code == 0 and f"known.csv:1: '{ROUTES}/nothing' matches no case" in done.err


@pytest.mark.parametrize(
    "mistake, lost, kind, reason", [("crash", 4, "crash", "after 4 crashes"), ("hang", 1, "hang", "after a time-out")]
)
def test_rest_is_left_and_counted(tmp_path, mistake, lost, kind, reason):
    done = run_quick_with_timeout(f"write_rect:{mistake}", "--trace", tmp_path / "trace", ROUTES)
    assert done.findings == dict.fromkeys(cases("in_rect.*")[:lost], kind)
    begun = traced(tmp_path / "trace")
    assert len(set(begun)) == len(begun) and begun[-1] == list(done.findings)[-1]
    everything = run_quick("", "--trace", tmp_path / "trace", ROUTES)
    assert everything.code == 0 and traced(tmp_path / "trace")[: len(begun)] == begun
    assert f"{len(traced(tmp_path / 'trace')) - len(begun)} cases {reason}" in done.lines("left")


@pytest.mark.parametrize(
    "switches, test, starts",
    [
        ("query:size_rounded", "flags_queries", 1),
        ("create:read_only_bars_host", "flags_read_only_transfers", 1),
        (BAD_RECT, ROUTES, 2),
        ("write:error_swallowed", "transfer_write_errors", 5),
        ("copy_rect:error_swallowed", "rect_empty_errors", 2),
        ("create:host_access_dropped", "flags_host_read_only_errors", 1),
        ("copy:error_swallowed", "transfer_overlap_errors", 1),
    ],
    ids=["wrong_answer", "clean_refusal", "wrong_data", "accepted_overrun", "empty_region", "barred_host", "overlap"],
)
def test_driver_starts_again_only_where_a_failure_can_spoil_a_later_result(switches, test, starts):
    done = run_quick(f"{PIDS},{switches}", test, "alloc_limits")
    assert done.statuses == ["fail", "pass"] and done.out.count("output: pid") == starts


def test_crash_shows_the_calls_before_it_the_kernel_and_the_devices():
    result = run_faulty("kernel:crash", "flags_read_write_plain/size_100").results["flags_read_write_plain"]
    assert re.search(r"clEnqueueNDRangeKernel\(queue0, \w+_v1", result.lines("crash")[0])
    assert any(line.startswith("after: clSetKernelArg(") for line in result.lines("detail"))
    assert "on 2 devices" in run_quick("write:crash", "transfer_model/episode_0").lines("detail")
    assert re.search(r"detail: on \d sub-devices", run_faulty("migrate:crash", "migrate_equal_partition").out)


@pytest.mark.parametrize(
    "mistake, last", [("crash", "crashed crash"), ("killed", "crashed crash"), ("hang", "hung hang")]
)
def test_trace_is_whole_after_the_worker_is_lost(tmp_path, mistake, last):
    run_quick_with_timeout(f"write_rect:{mistake}", "--trace", tmp_path / "trace", f"{ROUTES}/in_rect.out_map")
    lines = (tmp_path / "trace").read_text().splitlines()
    assert lines[0] == "clmemtest trace 1" and "about seed: 1" in lines and "worker" in lines
    assert lines[-3].startswith("clEnqueueWriteBufferRect(") and lines[-2].startswith(last) and lines[-1] == "end"


def test_trace_that_cannot_be_written_ends_the_run():
    done = run_quick("", "--trace", "/dev/full", ROUTES)
    assert done.code == 3 and "Bail out! cannot write '/dev/full'" in done.out


@pytest.mark.parametrize("mistake, ending", [("lost", "failed data"), ("crash", "crashed crash")])
def test_sequence_shrinks_and_the_trace_ends_with_what_is_left(tmp_path, mistake, ending):
    first = next(iter(run_quick(f"fill:{mistake}", "transfer_model").findings))
    done = run_quick(f"fill:{mistake}", "--trace", tmp_path / "trace", first)
    assert 1 <= int(re.search(r"shrunk to (\d+) operation", done.out)[1]) <= 3 and "do not fail so" not in done.out
    _, whole, shrunk = (tmp_path / "trace").read_text().split(f"\ncase {first}\n")
    assert "\nshrunk\nworker\n" in whole and f"\n{ending} " in shrunk and "clEnqueueFillBuffer" in shrunk
    assert shrunk.split(ending)[0].count("clEnqueue") < whole.split(ending)[0].count("clEnqueue")


def test_case_that_ends_early_waits_for_its_map_before_it_unmaps(tmp_path):
    """On an out-of-order queue the unmap could come first, and the crash would be ours."""
    done = run_faulty("flush:refused", "--trace", tmp_path / "trace", "order_out_of_order_buffers/map")
    assert list(done.findings.values()) == ["refusal"]
    after_the_map = (tmp_path / "trace").read_text().split("clEnqueueMapBuffer(queue1")[1]
    assert after_the_map.index("clFinish(queue1)") < after_the_map.index("clEnqueueUnmapMemObject(queue1")


def test_callback_that_comes_too_late_counts_for_no_other_case():
    done = run_quick("destructor:late", "life_destructor_callbacks/[pu]*")
    assert list(done.findings.values()) == ["leak", "leak"]


def test_crash_under_a_policy_is_no_breach_of_the_specification():
    done = run_quick("migrate:list_borrowed", "migrate_arguments_reuse")
    assert {line.split(None, 1)[1] for line in done.lines("finding")} == {"crash reused-arguments-survive"}
    assert "reused-arguments-survive is clmemtest's policy" in done.out


def test_failure_in_no_case_has_a_name_of_its_own_and_its_rerun_works():
    done = run_quick("shared_context:crash", "sub_siblings_two_devices")
    assert list(done.findings) == ["sub_siblings_two_devices/outside_cases"]
    assert run_quick("shared_context:crash", *done.lines("rerun")[0].split()[1:]).findings == done.findings
