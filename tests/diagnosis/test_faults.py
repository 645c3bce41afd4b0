"""One planted bug is one fault, a user can go around it, and random sequences do so by themselves."""

import pytest
from support.faults import faults, features
from support.program import environment, run, run_faulty
from support.quick_driver import run_quick

BUFFER_TESTS = ["--quick", "--max-memory", "1M", "flags_*", "transfer_*", "fill_*", "rect_*", "map_*", "sub_*"]
SUB_FILL = "fill:sub_origin_dropped"
PLANTED = {
    SUB_FILL: ({"clEnqueueFillBuffer", "sub-origin"}, {"fills", "sub-buffers"}),
    "write_rect:to_z_dropped": ({"clEnqueueWriteBufferRect", "target-z"}, {"rects"}),
    "fill:crash": ({"clEnqueueFillBuffer"}, {"fills"}),
    # Nearly every case poisons or checks its memory by this call.
    "write:lost": ({"clEnqueueWriteBuffer"}, {"buffers"}),
}


def avoided(done):
    return {name for name, state in features(done).items() if state == "avoid"}


@pytest.mark.parametrize("switch", PLANTED)
def test_one_bug_is_one_fault_with_its_traits(switch):
    done = run_quick(switch, *BUFFER_TESTS)
    assert ([fault.traits for fault in faults(done)], avoided(done)) == ([PLANTED[switch][0]], PLANTED[switch][1])


def test_fault_names_the_call_that_its_cases_agree_on():
    (fault,) = faults(run_quick("copy:lost_within_one_object", *BUFFER_TESTS))
    assert fault.traits >= {"clEnqueueCopyBuffer", "same-object"}


def test_two_bugs_are_two_faults():
    both = [SUB_FILL, "write_rect:to_z_dropped"]
    done = run_quick(",".join(both), *BUFFER_TESTS)
    assert sorted(sorted(fault.traits) for fault in faults(done)) == [sorted(PLANTED[switch][0]) for switch in both]
    assert [features(done)[name] for name in ("maps", "images", "ram")] == ["ok", "absent", "untested"]


@pytest.mark.parametrize("name", ["sub-buffers", "fills", "SUB-ORIGIN+clenqueuefillbuffer"])
def test_without_goes_around_a_fault(name):
    done = run_quick(SUB_FILL, "--without", name, *BUFFER_TESTS)
    assert done.code == 0 and done.results["sub_fill"].status in ("pass", "skip") and len(done.named("pass")) > 50
    assert "ruled out" in done.out and features(done).get(name, "untested") == "untested"


def test_harness_checks_by_another_path_without_maps():
    arguments = ["--max-memory", "1M", "fill_large", "map_read", "transfer_routes_plain"]
    assert run_quick("map:corrupts", *arguments).named("pass") == []
    done = run_quick("map:corrupts", "--without", "maps", *arguments)
    assert done.code == 0 and done.results["transfer_routes_plain"].status == "pass"
    assert done.results["map_read"].reason.startswith("ruled out: ")


@pytest.mark.parametrize("name, words", [("fils", "see --list-traits"), ("fill+", "no trait"), ("ram", "--exclude")])
def test_without_refuses_what_it_cannot_rule_out(name, words):
    done = run_quick("", "--without", name)
    assert done.code == 2 and words in done.err and done.out == ""


def test_every_listed_name_can_be_ruled_out():
    names = [line.split()[1] for line in run_quick("", "--list-traits").out.splitlines()]
    assert {"sub-buffers", "sub-origin", "clFinish"} < set(names)
    for name in set(names) - {"ram"}:
        assert run_quick("", "--without", name, "--version").code == 0, name


def test_sequences_go_around_a_fault_that_was_found_and_find_the_next():
    assert run_quick(SUB_FILL, "model_sub_buffers").named("fail") == ["model_sub_buffers"]
    earlier = ["--max-memory", "1M", "fill_pattern_*", "sub_fill", "sub_write"]
    assert run_quick(SUB_FILL, *earlier, "model_sub_buffers").named("fail") == ["sub_fill"]

    switches = f"{SUB_FILL},write_rect:to_z_dropped"
    done = run_quick(switches, *earlier, "model_sub_buffers")
    shrunk = done.results["model_sub_buffers"].text.partition("shrunk to 1 operation")[2].partition("rerun: ")[0]
    assert len(faults(done)) == 2 and "clEnqueueWriteBufferRect" in shrunk
    command = done.results["model_sub_buffers"].lines("rerun")[0].split()[1:]
    assert "--without" in command
    again = run_quick(switches, *command).results["model_sub_buffers"]
    assert again.lines("fail")[0] == done.results["model_sub_buffers"].lines("fail")[0]


def test_sequences_go_around_a_fault_that_is_listed(tmp_path):
    (tmp_path / "known.csv").write_text("fault:fill+sub-buffer,Fail(data)\nfault:fil,Fail\n")
    done = run_quick(SUB_FILL, "--expect", tmp_path / "known.csv", "model_sub_buffers", "sub_fill")
    assert done.named("fail") == ["sub_fill"] and "known.csv:2: 'fault:fil' names an unknown trait" in done.err


def test_sequence_that_leaves_out_a_release_is_no_unexpected_pass(tmp_path):
    (tmp_path / "known.csv").write_text("fault:clReleaseMemObject+busy-queue,Fail\nmodel_releases/serial_0,Fail\n")
    done = run_quick("", "--expect", tmp_path / "known.csv", "model_releases")
    assert done.code == 0 and "serial_0" in done.lines("steered")[0].split()


def test_cases_that_are_skipped_or_ruled_out_vouch_for_nothing(tmp_path):
    (tmp_path / "known.csv").write_text("fill_pattern_8/*,Skip\n")
    arguments = ["--max-memory", "1M", "fill_*"]
    assert features(run_quick("", *arguments))["fills"] == "ok"
    assert features(run_quick("", "--expect", tmp_path / "known.csv", *arguments))["fills"] == "untested"
    done = run_quick("", "--without", "long-pattern", *arguments)
    assert features(done)["fills"] == "untested" and done.results["fill_pattern_8"].lines("left")


def test_case_that_fails_in_a_later_round_no_longer_counts_as_passed(tmp_path):
    stored = tmp_path / "run.tap"
    arguments = ["--output", stored, "--resume", "--repeat", "30", "fill_pattern_1", "fill_pattern_4"]
    whole = run_quick("fill:lost_rarely", *arguments)
    stored.write_text(stored.read_text().partition("# fault: ")[0])
    assert run_quick("fill:lost_rarely", *arguments).lines("fault") == whole.lines("fault") != []


def test_stuck_bit_spoils_the_memory():
    assert features(run_faulty("dram:fades,simulated_time", "--max-memory", "2M", "ram_*"))["ram"] == "avoid"


@pytest.mark.exhaustive
def test_pocl_3_is_sound_without_the_features_that_it_spoils():
    env = environment("pocl3")
    spoiled = ["sub-buffers", "buffer-images", "1d-image-arrays", "half-float-images", "command-buffers"]
    done = run("--quick", *(word for name in spoiled for word in ("--without", name)), env=env)
    assert {fault.kind for fault in faults(done)} == {"validation"} and features(done)["images"] == "ok"


@pytest.mark.exhaustive
def test_new_queue_after_each_failure_is_not_taken_for_the_fault():
    """Rusticl 22 fails a long row of these cases, and passes a few with the same traits."""
    done = run("--max-memory", "8M", "--seed", "101", "image_1d*_extents", env=environment("rusticl"))
    assert faults(done)[0].traits == {"buffer-image"}
