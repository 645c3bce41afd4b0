"""The planted faults of the families flight and model."""

from faults.planted.fault import EARLY, WRONG, Fault


def in_case(switches, test, case):
    """The fault must fail a case that matches."""
    return Fault(switches, test, rf"{WRONG}(?s:.*)finding: {test}/{case}")


def misses_wait(fault, wait):
    return Fault(f"late_kernels,{fault}", f"flight_waits/{wait}.read*")


def ends_early(call, mistake, name):
    return Fault(f"late_kernels,{call}:{mistake}", f"flight_wait_lists/{call}", rf"{WRONG}(?s:.*)cause: {name} ")


def shrunk(switches, test, call):
    return Fault(switches, test, rf"shrunk to \d operation(?s:.*){call}", "--max-memory 16M --fail-fast")


FAULTS = [
    in_case("late_kernels,any:waits_dropped", "flight_chains", r"\w+\.two_queues"),
    in_case("copy:lost_rarely", "flight_chains", r"\w+\.long"),
    Fault("late_kernels,reuse:at_release", "flight_reuse_buffers flight_reuse_images"),
    misses_wait("finish:not_after_flush", "flush_finish"),
    misses_wait("wait:first_event_only", "event_list"),
    Fault("status:always_complete", "order_user_event_buffers", EARLY),
    misses_wait("callback:at_once", "callback"),
    misses_wait("marker:completes_early", "marker"),
    in_case("read:returns_early", "flight_waits", "later_read"),
    ends_early("svm_migrate", "completes_early", "clEnqueueSVMMigrateMem"),
    ends_early("fill_image", "waits_for_user_events_only", "clEnqueueFillImage"),
    in_case("cache:per_handle", "flight_stale_buffers", r"read_sub\.transfer\.write_other_sub"),
    in_case("cache:per_handle", "flight_stale_buffer_images", r"read_1d_image\.transfer\.write_buffer"),
    in_case("cache:per_handle", "flight_stale_svm", r"read_svm_buffer\.transfer\.write_svm\."),
    in_case("cache:misses_kernels", "flight_stale_images", r"read_image\.transfer\.write_image\.kernel"),
    Fault("lines:unmap_writes_back", "flight_neighbours_by_turns"),
    in_case("lines:read_invalidates", "flight_neighbours_at_once", r"host\.read\.width_1"),
    Fault("atomics:shadowed", "flight_svm_atomics"),
    in_case("pin:loses_read_only", "flight_host_small", r"read_only_file\.write"),
    in_case("pin:loses_stack", "flight_host_small", r"stack\.read"),
    in_case("pin:loses_files", "flight_host_large", r"private_file\.read"),
    in_case("pin:first_mapping_only", "flight_host_large", r"two_mappings\.write"),
    in_case("copy:waits_dropped", "model_buffers", "(gated|graph)"),
    shrunk("fill:sub_origin_dropped", "model_sub_buffers", r"clEnqueueFillBuffer\(queue\d, sub"),
    Fault("copy_image:to_y_dropped", "model_images"),
    Fault("create_image:own_buffer", "model_buffer_images model_released_buffer_images"),
    Fault("svm_fill:pattern_halved", "model_svm model_everything"),
    Fault("usm_copy:to_x_dropped", "model_usm"),
    Fault("replay:lost", "model_command_buffers"),
    Fault("recorded_copy_image:lost", "model_recorded_buffer_images"),
    Fault("late_kernels,reuse:at_release", "model_releases/graph_*"),
    Fault("copy:lost_on_second_device", "model_devices_buffers model_devices_everything"),
]
