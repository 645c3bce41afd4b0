"""The model behind tools/board bug: which edits it allows, and what it then expects."""

import random
import time
from dataclasses import replace

import pytest
from board_tool.bug import edits, kernels
from board_tool.bug.accesses import IllegalEdit
from board_tool.bug.checks import traced_facts_of, validate_edit
from board_tool.bug.reducer import Outcome, Reducer, with_loop
from board_tool.bug.target import Driver, Target
from board_tool.repro.c_file import c_file
from board_tool.repro.parser import Parser
from board_tool.repro.reproducer import reproducer_of, with_only_checks
from board_tool.repro.trace import choose_failure
from support.program import FAULTY, ROOT, faulty_environment, run_faulty

START = """context1 = clCreateContext(NULL, 1, {device0}, NULL, NULL, &error)
queue0 = clCreateCommandQueue(context1, device0, 0, &error)
queue1 = clCreateCommandQueue(context1, device0, 0, &error)
host host1 16 0
store host1 16 random 0x1 0x1 0xffffffff 0x0 0xffffffff 0 0
host host2 16 0
buffer1 = clCreateBuffer(context1, CL_MEM_COPY_HOST_PTR, 16, host1, &error)
"""
READ = "clEnqueueReadBuffer(queue0, buffer1, CL_TRUE, 0, 16, host2, 0, NULL, NULL)\n"
SEVENS = "compare host2 16 random 0x0 0x0 0x0 0x07070707 0xffffffff 0 0\n"
ACROSS_QUEUES = f"""clEnqueueFillBuffer(queue1, buffer1, <07>, 1, 0, 16, 0, NULL, &event1)
clFlush(queue1)
clEnqueueMarkerWithWaitList(queue0, 1, {{event1}}, NULL)
clEnqueueReadBuffer(queue0, buffer1, CL_FALSE, 0, 16, host2, 0, NULL, NULL)
clFinish(queue0)
{SEVENS}"""
MAPPED = f"""mapping1 = clEnqueueMapBuffer(queue0, buffer1, CL_FALSE, CL_MAP_WRITE, 0, 16, 0, NULL, NULL, &error)
clFinish(queue0)
store mapping1 16 random 0x0 0x0 0x0 0x07070707 0xffffffff 0 0
clEnqueueUnmapMemObject(queue0, buffer1, mapping1, 0, NULL, NULL)
{READ}{SEVENS}"""
KERNEL = f"""source kernel void k(global uint* data, uint value) {{}}
program1 = clCreateProgramWithSource(context1, 1, ..., NULL, &error)
clBuildProgram(program1, 0, NULL, "", NULL, NULL)
k1 = clCreateKernel(program1, "k", &error)
clEnqueueFillBuffer(queue0, buffer1, <01>, 1, 0, 16, 0, NULL, NULL)
clSetKernelArg(k1, 0, 8, &buffer1)
clSetKernelArg(k1, 1, 4, <06000000>)
clEnqueueNDRangeKernel(queue0, k1, 1, NULL, {{4}}, NULL, 0, NULL, NULL)
clFinish(queue0)
{READ}{SEVENS}"""
HELD = """clSetMemObjectDestructorCallback(buffer1, ..., ...)
clRetainMemObject(buffer1)
event1 = clCreateUserEvent(context1, &error)
clEnqueueFillBuffer(queue0, buffer1, <07>, 1, 0, 16, 1, {event1}, &event2)
clReleaseMemObject(buffer1)
clReleaseMemObject(buffer1)
pending event2
alive buffer1
open event1
clFinish(queue0)
clReleaseEvent(event2)
destroyed buffer1
"""


def steps_of(text):
    return Parser("text").read(list(enumerate((START + text).splitlines())))


def after_deleting(text, operation):
    steps = steps_of(text)
    traced = traced_facts_of(steps)
    assert traced.unproven == []
    return validate_edit(
        edits.without_steps(steps, [next(step for step in steps if step.operation == operation)]), traced, 0
    )


def expected_bytes(steps):
    return b"".join(
        segment.data.read(segment.offset, segment.size) for step in steps if step.is_check for segment in step.segments
    )


def test_what_a_comparison_expects_follows_the_edit():
    steps = steps_of(ACROSS_QUEUES)
    first = steps[4].segments[0].data.read(0, 16)
    assert expected_bytes(after_deleting(ACROSS_QUEUES, "clEnqueueFillBuffer")) == first
    shorter = edits.with_step_replaced(steps, steps[7], steps[7].with_parameters(target_origin=4, region=8))
    assert expected_bytes(validate_edit(shorter, traced_facts_of(steps), 0)) == first[:4] + b"\7" * 8 + first[12:]


@pytest.mark.parametrize(
    ("text", "operation"),
    [
        (ACROSS_QUEUES, "clEnqueueMarkerWithWaitList"),
        (ACROSS_QUEUES, "clFlush"),
        (MAPPED, "clFinish"),
        (MAPPED, "clEnqueueUnmapMemObject"),
        (KERNEL, "clBuildProgram"),
        (KERNEL, "clSetKernelArg"),
        (KERNEL, "clEnqueueFillBuffer"),
        (HELD, "clRetainMemObject"),
    ],
    ids=lambda value: value if value.count("\n") == 0 else "",
)
def test_a_deletion_that_may_be_illegal_is_refused(text, operation):
    with pytest.raises(IllegalEdit):
        after_deleting(text, operation)


@pytest.mark.parametrize(
    ("text", "operation", "remaining"),
    [
        (ACROSS_QUEUES, "clFinish", []),
        (ACROSS_QUEUES, "clEnqueueReadBuffer", []),
        (KERNEL, "clFinish", ["compare"]),
        (HELD, "clCreateUserEvent", ["destroyed"]),
        (HELD, "clEnqueueFillBuffer", ["destroyed"]),
        (HELD, "clReleaseMemObject", ["pending", "alive"]),
        (HELD, "clReleaseEvent", ["pending", "alive"]),
        (HELD, "clFinish", ["pending", "alive"]),
        (HELD, "clSetMemObjectDestructorCallback", ["pending"]),
    ],
    ids=lambda value: value if isinstance(value, str) and value.count("\n") == 0 else "",
)
def test_a_check_goes_once_a_correct_driver_may_fail_it(text, operation, remaining):
    assert [step.operation for step in after_deleting(text, operation) if step.is_check] == remaining


@pytest.mark.parametrize("change", [{"region": 32}, {"target_origin": 1}, {"pattern": b"abc"}])
def test_a_range_that_does_not_fit_is_refused(change):
    steps = steps_of(ACROSS_QUEUES)
    with pytest.raises(IllegalEdit):
        validate_edit(
            edits.with_step_replaced(steps, steps[7], steps[7].with_parameters(**change)), traced_facts_of(steps), 0
        )


def test_a_comparison_that_the_model_gets_wrong_stays_only_after_the_same_steps():
    steps = steps_of(READ + "clFinish(queue0)\n" + SEVENS)
    traced = traced_facts_of(steps)
    assert traced.unproven == [steps[-1]] and validate_edit(steps, traced, 0)[-1] is steps[-1]
    assert not any(step.is_check for step in validate_edit(edits.without_steps(steps, [steps[-2]]), traced, 0))


def test_the_kernels_that_become_plain_copies_exist():
    sources = "".join(path.read_text() for path in (ROOT / "kernels").glob("*.cl"))
    parameters = (*kernels.COPYING_KERNELS, *kernels.CHECKING_KERNELS, *kernels.FILLING_KERNELS, kernels.FOLDING_KERNEL)
    assert [name for name in parameters if f"kernel void {name}(" not in sources] == []


def as_a_race(folder, case):
    """The reproducer of a case that passes, with all of its checks."""
    trace = folder / "trace.txt"
    assert run_faulty("", "--max-memory", "1M", "--trace", trace, case).statuses == ["pass"]
    head, _, tail = trace.read_text().partition("\ndone\n")
    trace.write_text(f"{head}\ncrashed data any-rule\n{tail}")
    failure = replace(choose_failure(str(trace), None)[0][0], how_it_failed="failed", passed_when_shrunk=True)
    reproducer = reproducer_of(failure, "trace")
    return replace(with_only_checks(reproducer, {step.operation for step in reproducer.steps}), rounds=1)


def test_a_correct_driver_passes_whatever_the_reducer_makes(tmp_path, case):
    """Candidates are accepted at random, so that they are not only those which a fault would lead to."""
    draw, taken = random.Random(case), []

    def run_candidate(reproducer, text):
        outcome = Outcome.FAILS if draw.random() < 0.25 and len(reproducer.steps) > 0.6 * len(taken[-1].steps) else None
        taken.extend([reproducer] if outcome else [])
        return outcome or Outcome.PASSES

    taken.append(as_a_race(tmp_path, case))
    Reducer(taken[0], run_candidate, time.monotonic() + 1e6).reduce()
    assert len(taken) > 5
    target = Target(None, ["cc"], faulty_environment(""), tmp_path)
    for reproducer in [*taken[1 :: len(taken) // 4], replace(with_loop(taken[-1]), rounds=2)]:
        result = target.run(c_file(reproducer), Driver(str(FAULTY)), [], 600)
        assert (result.status, result.output) == (0, "no fault\n"), c_file(reproducer)


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        more = ["image_1d_array_map/rgba.unorm_int8", "flags_read_only_use_host_ptr/size_16", "cmdbuf_copy_rect/*"]
        cases = ["sub_unmap/use_host_ptr.at_start", *(pytest.param(one, marks=pytest.mark.exhaustive) for one in more)]
        metafunc.parametrize("case", cases)
