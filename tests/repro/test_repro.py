"""tools/board repro: its programs fail on the driver with the fault, and on no other."""

import re
import signal
import statistics

import pytest
from support.boards import board
from support.program import ROOT, environment, listed_tests, run, run_faulty
from support.repro import reproduce

SMALL = ("--max-memory", "16M")
# The faulty driver's switches and a test. Together they have each family, each class and each sort of check.
PLANTED = [
    ("kernel:corrupts", "flags_read_write_plain"),
    ("query:size_rounded", "flags_queries"),
    ("create:read_only_bars_host", "flags_read_only_transfers"),
    ("write:returns_early", "transfer_write_blocking"),
    ("read:one_long", "transfer_read_blocking"),
    ("write:2_to_8_mib_refused", "transfer_large_write_blocking"),
    ("read:races", "transfer_threads"),
    ("write:writes_before_refusing", "transfer_write_errors"),
    ("fill:sub_origin_dropped", "transfer_model"),
    ("fill:pattern_halved", "fill_pattern_16"),
    ("fill:crash", "fill_pattern_4"),
    ("fill:exit", "fill_pattern_4"),
    ("copy_rect:to_y_dropped", "rect_copy_3d"),
    ("any:error_swallowed", "rect_empty_errors"),
    ("create:use_is_copy", "map_read"),
    ("shadows,shadows:stale_at_unmap", "map_write"),
    ("create_sub:origin_dropped", "sub_siblings"),
    ("map_image:from_y_dropped", "image_3d_map"),
    ("fill_image:red_and_blue_swapped", "image_2d_fill"),
    ("svm_alloc:misaligned", "svm_alignment"),
    ("svm_free:at_once", "svm_enqueue_free"),
    ("svm_map:invalidates", "svm_coarse_map"),
    ("migrate:corrupts", "migrate_sub_buffers"),
    ("copy:waits_dropped", "order_user_event_buffers"),
    ("map:returns_early", "order_blocking_buffers"),
    ("create_sub:leaks", "life_leak_sub_buffers"),
    ("small_memory,fill:leaks_staging", "life_leak_large_buffers"),
    ("destructor:twice", "life_destructor_callbacks"),
    ("recorded_copy:one_short", "cmdbuf_copy"),
    ("finalize:lost", "cmdbuf_copy"),
    ("amd,peer_copy:to_x_dropped", "p2p_amd_offsets_*"),
    ("amd,peer_copy:waits_dropped", "p2p_amd_wait_list"),
    ("map:corrupts", "speed_map"),
    ("small_memory,limits:disagree", "alloc_limits"),
    ("create:low_limit", "alloc_single_buffer_blocking"),
    ("no_compiler,write:stuck_bit", "ram_address"),
    ("update:lost", "arg_mutable_arguments/value"),
    ("argument:read_late", "arg_launches/value.held"),
    ("compiler:slice_dropped", "kernel_3d_image_writes"),
    ("late_kernels,callback:at_once", "flight_waits/callback.read"),
    ("late_kernels,reuse:at_release", "flight_reuse_buffers"),
    ("pin:loses_read_only", "flight_host_small"),
    ("pin:loses_stack", "flight_host_small"),
    ("lines:read_invalidates", "flight_neighbours_at_once"),
    ("copy_image:to_y_dropped", "model_images"),
    ("usm_copy:to_x_dropped", "usm_copy"),
    ("imports,acquire:at_enqueue", "import_khr_order"),
    ("imports,import:leaks_mapping", "import_arm_descriptors"),
]


def traced(folder, switches, test, *options):
    done = run_faulty(switches, *SMALL, *options, "--fail-fast", "--trace", folder / "trace.txt", test)
    assert done.code == 1, done.out
    return folder / "trace.txt"


def assert_shows_the_fault(program, switches):
    faulty = program.on_faulty(switches)
    crashes = "It crashes" in program.source and "exit" not in switches
    assert faulty.returncode < 0 if crashes else faulty.returncode == 1, faulty.stderr + program.source
    sound = program.on_faulty(",".join(switch for switch in switches.split(",") if ":" not in switch))
    assert (sound.returncode, sound.stderr) == (0, "no fault\n"), program.source


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    made = {}

    def reproducer(switches, test):
        if (switches, test) not in made:
            made[switches, test] = reproduce(traced(tmp_path_factory.mktemp("repro"), switches, test))
        return made[switches, test]

    return reproducer


@pytest.mark.parametrize(("switches", "test"), PLANTED)
def test_a_planted_fault(planted, switches, test):
    assert_shows_the_fault(planted(switches, test), switches)


def test_each_family_has_one_and_the_median_is_short(planted):
    assert {test.split("_")[0] for _, test in PLANTED} == {name.split("_")[0] for name in listed_tests()}
    assert statistics.median(planted(*fault).lines for fault in PLANTED) <= 120


def test_the_top_says_what_is_wrong_and_only_the_kernel_in_use_is_there(planted):
    source = planted("kernel:corrupts", "flags_read_write_plain").source
    top = " ".join(source.partition("*/")[0].split())
    assert re.search(r"Portable Computing Language.* flags-keep-data\. .*since OpenCL 1.0.* expected 0x.., got 0x", top)
    assert re.findall(r"kernel void (\w+)", source) == ["copy_bytes_v1"]
    assert "CL_MEM_READ_WRITE" in source and "pattern_vector" not in source


def test_a_race_keeps_the_load_that_decides_it(tmp_path):
    """This fault always shows on the idle device too, as a race does by luck."""
    program = reproduce(traced(tmp_path, "read:corrupts", "flight_waits/callback.read"))
    assert "clEnqueueNDRangeKernel" in program.source


def test_a_use_after_release_is_tried_several_times(planted):
    assert "round < 10" in planted("late_kernels,reuse:at_release", "flight_reuse_buffers").source


def test_a_hang(tmp_path):
    program = reproduce(traced(tmp_path, "migrate:hang", "migrate_errors/*", "--timeout", "5"))
    assert program.on_faulty("migrate:hang").returncode == -signal.SIGALRM
    assert program.on_faulty("").returncode == 0


def test_whole_keeps_the_checks_that_passed_and_clang_takes_it_too(tmp_path):
    trace = traced(tmp_path, "fill:sub_origin_dropped", "sub_fill")
    short, whole = reproduce(trace), reproduce(trace, "--whole", compiler="clang")
    assert whole.source.count("compare(") > short.source.count("compare(")
    assert_shows_the_fault(whole, "fill:sub_origin_dropped")


@pytest.mark.parametrize(("old", "new"), [("chosen: cpu 1", "chosen: cpu 0"), ("device: pthread", "device: another")])
def test_the_device_is_found_by_its_name_or_else_by_its_place(tmp_path, old, new):
    trace, devices = tmp_path / "trace.txt", "basic pthread"
    run("--device", "1", "--trace", trace, "map_flag_errors", env=environment(POCL_DEVICES=devices))
    assert old in trace.read_text()
    trace.write_text(trace.read_text().replace(old, new))
    log = reproduce(trace).run(environment(POCL_DEVICES=devices, POCL_DEBUG="all")).stderr
    assert set(re.findall(r"Created Command Queue .* on device (\d)", log)) == {"1"}


def causes_on_pocl3():
    """The first line of each block of its expectations, and each of the illegal calls."""
    for block in (ROOT / "tests/expectations/pocl3.csv").read_text().split("\n\n"):
        globs = re.findall(r"^([^#\s,]+),(?:Fail|Crash)", block, re.MULTILINE)
        yield from globs if "_errors" in block else globs[:1]


@pytest.mark.parametrize("cases", causes_on_pocl3())
def test_a_cause_on_pocl3(tmp_path, cases):
    done = run(*SMALL, "--fail-fast", "--trace", tmp_path / "trace.txt", cases)
    # One pattern may have several causes.
    examples = re.findall(r"^# summary: \w+ +\d+ cases? .*: (\w+/\S+)$", done.out, re.MULTILINE)
    assert examples, done.out
    for case in examples:
        program = reproduce(tmp_path / "trace.txt", "--case", case)
        assert program.on("pocl3").returncode in (1, -signal.SIGSEGV, -signal.SIGABRT), program.source
        for driver in ("pocl7", "intel", "oclgrind", "rusticl"):
            if run(*SMALL, case, env=environment(driver)).statuses == ["pass"]:
                assert program.on(driver).returncode == 0, driver + program.source
                break


def test_a_crash_in_a_random_sequence_is_shrunk_first(tmp_path):
    run("--trace", tmp_path / "trace.txt", "transfer_model/episode_0")
    source = board("repro", tmp_path / "trace.txt").out
    assert source.count("clEnqueueCopyBufferRect(") == 2  # once in the comment
    assert source.count("\n") <= 120
