"""tools/board repro: its programs fail on the driver with the fault, pass on others, and else say 125."""

import re
import subprocess
from dataclasses import replace

import pytest
from board_tool.repro.c_file import c_file
from board_tool.repro.reproducer import reproducer_of, with_only_checks
from board_tool.repro.trace import choose_failure
from support.program import ROOT, environment, listed_tests, run, run_faulty
from support.quick_driver import quick_environment, run_quick
from support.repro import behind_the_loader, compiled, reproduce, without_faults

SMALL = ("--max-memory", "16M")
# The faulty driver's switches and a test. Together they have each family, each class and each sort of check.
PLANTED = [
    ("kernel:corrupts", "flags_read_write_plain"),
    ("query:size_rounded", "flags_queries"),
    ("create:read_only_bars_host", "flags_read_only_transfers"),
    ("simulated_time,write:returns_early", "transfer_write_blocking"),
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
    ("simulated_time,svm_free:at_once", "svm_enqueue_free"),
    ("svm_map:invalidates", "svm_coarse_map"),
    ("migrate:corrupts", "migrate_sub_buffers"),
    ("simulated_time,copy:waits_dropped", "order_user_event_buffers"),
    ("simulated_time,map:returns_early", "order_blocking_buffers"),
    ("simulated_time,create_sub:leaks", "life_leak_sub_buffers"),
    ("small_memory,fill:leaks_staging", "life_leak_large_buffers"),
    ("destructor:twice", "life_destructor_callbacks"),
    ("recorded_copy:one_short", "cmdbuf_copy"),
    ("finalize:lost", "cmdbuf_copy"),
    ("amd,peer_copy:error_swallowed", "p2p_amd_errors"),
    ("kernel:corrupts", "kernel_vload_vstore"),
    ("amd,peer_copy:to_x_dropped", "p2p_amd_offsets_*"),
    ("simulated_time,amd,peer_copy:waits_dropped", "p2p_amd_wait_list"),
    ("map:corrupts", "speed_map"),
    ("small_memory,limits:disagree", "alloc_limits"),
    ("create:low_limit", "alloc_single_buffer_blocking"),
    ("no_compiler,write:stuck_bit", "ram_address"),
    ("update:lost", "arg_mutable_arguments/value"),
    ("update:lost", "arg_mutable_pointers"),
    ("argument:read_late", "arg_launches/value.held"),
    ("compiler:slice_dropped", "kernel_3d_image_writes"),
    ("simulated_time,late_kernels,callback:at_once", "flight_waits/callback.read"),
    ("simulated_time,late_kernels,reuse:at_release", "flight_reuse_buffers"),
    ("pin:loses_read_only", "flight_host_small"),
    ("pin:loses_stack", "flight_host_small"),
    ("lines:read_invalidates", "flight_neighbours_at_once"),
    ("copy_image:to_y_dropped", "model_images"),
    ("simulated_time,late_kernels,copy:user_events_dropped", "model_user_events/graph_*"),
    ("simulated_time,late_kernels,semaphores,semaphore:wait_ignored", "model_semaphores/graph_*"),
    ("callback:loses_commands", "model_callbacks"),
    ("freed_early:context", "model_released_contexts"),
    ("copy_rect:lost_if_profiled_by_thread", "model_pairs_buffers/copy_rect.*"),
    ("read:512_waits_only", "flight_wide_wait_lists/last_of_1025"),
    ("clone:nulls_lost", "arg_drawn"),
    ("sampler:mirror_repeats", "arg_filters"),
    ("leak:event_chains", "life_growth_objects/event_chain"),
    ("map_image:leaks_descriptor", "life_growth_images/map_image"),
    ("leak:context_threads", "model_growth_contexts/released_last"),
    ("usm_copy:to_x_dropped", "usm_copy"),
    ("imports,acquire:at_enqueue", "import_khr_order"),
    ("imports,import:pitch_dropped", "import_qcom_image"),
    ("imports,import:leaks_mapping", "import_arm_descriptors"),
]
BASIC = ("query:size_rounded", "fill:exit", "map_image:from_y_dropped", "destructor:twice", "recorded_copy:one_short")


def traced(folder, switches, test, *options, runner=run_faulty):
    done = runner(switches, *SMALL, *options, "--fail-fast", "--trace", folder / "trace.txt", test)
    assert done.code == 1, done.out
    return folder / "trace.txt"


def assert_shows_the_fault(run_on, switches):
    faulty, sound = run_on(switches), run_on(without_faults(switches))
    assert faulty.returncode == 1, faulty.stderr
    assert sound.returncode == 0 and sound.stderr.endswith("no fault\n"), sound.stderr


@pytest.mark.parametrize(
    ("switches", "test"),
    [pytest.param(*fault, marks=() if fault[0] in BASIC else pytest.mark.exhaustive) for fault in PLANTED],
)
def test_a_planted_fault(tmp_path, switches, test):
    assert_shows_the_fault(reproduce(traced(tmp_path, switches, test)).on_faulty, switches)


def test_whole_overwrites_the_arguments_that_clmemtest_does(tmp_path):
    switches = "svm_fill:pattern_borrowed"
    trace = traced(tmp_path, switches, "order_user_event_svm/svm_fill")
    assert_shows_the_fault(reproduce(trace, "--whole").on_faulty, switches)


def test_each_family_has_a_planted_fault():
    assert {test.split("_")[0] for _, test in PLANTED} == {name.split("_")[0] for name in listed_tests()}
    assert set(BASIC) <= {switches for switches, _ in PLANTED}


def test_the_top_says_what_is_wrong_and_only_the_kernel_in_use_is_there(tmp_path):
    source = reproduce(traced(tmp_path, "kernel:corrupts", "flags_read_write_plain")).source
    top = " ".join(source.partition("*/")[0].split())
    assert re.search(r"Portable Computing Language.* expected 0x.., got 0x.* flags-keep-data: .*since OpenCL 1.0", top)
    assert re.findall(r"kernel void (\w+)", source) == ["copy_bytes_v1"]
    assert "CL_MEM_READ_WRITE" in source and "pattern_vector" not in source


@pytest.mark.parametrize(
    ("name", "switches"),
    [("data", "fill:sub_origin_dropped"), ("crash", "read_rect:crash"), ("sequence", "fill:sub_origin_dropped")],
)
def test_a_trace_of_version_0_2(tmp_path, name, switches):
    (tmp_path / "old.trace").write_bytes((ROOT / f"tests/formats/0.2.0/{name}.trace").read_bytes())
    assert_shows_the_fault(reproduce(tmp_path / "old.trace").on_quick, switches)


@pytest.mark.parametrize(
    ("switches", "test", "another_fault"),
    [
        ("fill:crash", "fill_pattern_4", "fill:unimplemented"),
        ("fill:lost", "fill_pattern_4", "fill:crash"),
        ("write_rect:exact_fit_refused", "rect_exact_write", "write_rect:unimplemented"),
    ],
)
def test_without_a_working_driver_it_cannot_tell(tmp_path, switches, test, another_fault):
    program = reproduce(traced(tmp_path, switches, test, runner=run_quick))
    assert_shows_the_fault(program.on_quick, switches)
    for number, on_load in enumerate(["", "abort();", "exit(1);", "exit(0);", "_exit(127);"]):
        source = f"#include <stdlib.h>\n#include <unistd.h>\n__attribute__((constructor)) void f() {{ {on_load} }}"
        library = tmp_path / f"{number}.so"
        subprocess.run(["cc", "-shared", "-xc", "-", "-o", library], input=source.encode(), check=True)
        assert program.run(environment(OCL_ICD_VENDORS=str(library))).returncode == 125, on_load
    assert program.on_quick(another_fault).returncode == 125


def test_a_hang_and_an_event_that_is_polled_for_ever(tmp_path):
    trace = traced(tmp_path, "fill:crash", "fill_pattern_4", runner=run_quick)
    text = trace.read_text().replace("crashed crash legal-call-survives", "hung hang legal-call-returns")
    trace.write_text(
        re.sub(r"(?m)^(clEnqueueFillBuffer.*), \S+\)$", r"\1, &event9)\nclFlush(queue0)\npoll event9", text)
    )
    patient = reproduce(trace)
    assert (patient.on_quick("").returncode, patient.on_quick("fill:crash").returncode) == (0, 125)
    program = with_only_checks(reproducer_of(choose_failure(str(trace), None)[0][0], "trace"), set())
    (tmp_path / "short.c").write_text(c_file(replace(program, timeout=1)))
    running = "int clGetEventInfo(void *event, int what, long size, int *status) { return *status = 1, 0; }"
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", tmp_path / "running.so"], input=running.encode(), check=True)
    short, env = compiled(tmp_path / "short.c"), behind_the_loader(quick_environment(""))
    assert short.on_quick("fill:hang").returncode == 1
    assert short.run({**env, "LD_PRELOAD": f"{tmp_path}/running.so:{env['LD_PRELOAD']}"}).returncode == 1


def test_a_fault_in_every_nth_call_needs_the_earlier_cases_or_rounds(tmp_path):
    trace = traced(tmp_path, "fill:lost_rarely", "fill_pattern_4", "--repeat", "1000", runner=run_quick)
    assert reproduce(trace).on_quick("fill:lost_rarely").returncode == 0
    assert_shows_the_fault(reproduce(trace, "--rounds", "1000").on_quick, "fill:lost_rarely")


@pytest.mark.exhaustive
def test_whole_keeps_the_checks_that_passed_and_clang_takes_it_too(tmp_path):
    trace = traced(tmp_path, "fill:sub_origin_dropped", "sub_fill")
    short, whole = reproduce(trace), reproduce(trace, "--whole", "--earlier", compiler="clang")
    assert whole.source.count("compare(") > short.source.count("compare(")
    assert_shows_the_fault(whole.on_faulty, "fill:sub_origin_dropped")


@pytest.mark.parametrize(("old", "new"), [("chosen: cpu 1", "chosen: cpu 0"), ("device: pthread", "device: another")])
def test_the_device_is_found_by_its_name_or_else_by_its_place(tmp_path, old, new):
    trace, devices = tmp_path / "trace.txt", "basic pthread"
    run("--device", "1", "--trace", trace, "map_flag_errors", env=environment(POCL_DEVICES=devices))
    assert old in trace.read_text()
    trace.write_text(trace.read_text().replace(old, new))
    log = reproduce(trace).run(environment(POCL_DEVICES=devices, POCL_DEBUG="all")).stderr
    assert set(re.findall(r"Created Command Queue .* on device (\d)", log)) == {"1"}


# A fault of a real driver, and another driver that does not have it.
REAL = [
    ("pocl3", "sub_copy_rect/plain.at_start", "pocl7"),
    ("pocl3", "image_1d_buffer_copy/*", "pocl7"),
    ("pocl3", "image_2d_kernel_read/r.half_float", "pocl7"),
    ("pocl3", "life_leak_buffer_images/*", "pocl7"),
    ("pocl3", "rect_empty_errors/*", "rusticl25"),
    ("pocl7", "kernel_branches/all", "pocl3"),
    ("rusticl25", "life_release_in_use_buffers/migrate", "pocl7"),
]


@pytest.mark.exhaustive
@pytest.mark.parametrize(("driver", "case", "other"), REAL)
def test_a_fault_of_a_real_driver(tmp_path, driver, case, other):
    assert run(*SMALL, "--fail-fast", "--trace", tmp_path / "trace.txt", case, env=environment(driver)).code == 1
    program = reproduce(tmp_path / "trace.txt")
    assert program.on(other).returncode == 0
    # The last one is a race between the host and the commands, which the program may lose on a busy machine.
    assert program.on(driver).returncode in ((0, 1) if case.startswith("life_release") else (1,))


def test_a_shrunk_sequence_is_taken_and_gets_a_loop_if_it_passed(tmp_path):
    trace = traced(tmp_path, "fill:sub_origin_dropped", "transfer_model/episode_0", runner=run_quick)
    assert reproduce(trace).source.count("clEnqueueFillBuffer(") == 1
    first, shrunk = trace.read_text().split("\nshrunk\n")
    trace.write_text(first + "\nshrunk\n" + re.sub(r"(?m)^(differs|failed) .*\n", "", shrunk))
    program = reproduce(trace)
    assert program.source.count("clEnqueueFillBuffer(") == 1 and "round < 100" in program.source
    assert_shows_the_fault(program.on_quick, "fill:sub_origin_dropped")


def test_a_command_that_is_only_submitted_has_not_failed(tmp_path):
    trace = traced(tmp_path, "fill:crash", "fill_pattern_4", runner=run_quick)
    failed = (
        "clGetEventInfo(event9, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &out, NULL)\nended_with CL_OUT_OF_RESOURCES (-5)"
    )
    text = trace.read_text().replace("crashed crash legal-call-survives", "failed refusal legal-call-succeeds")
    trace.write_text(re.sub(r"(?m)^(clEnqueueFillBuffer.*), \S+\)$", rf"\1, &event9)\n{failed}", text))
    assert reproduce(trace).on("pocl7").returncode == 0
