"""The planted faults of the tests that draw what they do: pairs, ways to wait, widths, shapes, arguments and leaks."""

from faults.planted.fault import EARLY, WRONG, Fault

CRASH = "the worker died"


def grows(switches, tests, what):
    return Fault(switches, tests, rf"keeps growing: by \d+ {what}(?s:.*)leak resources-level-off")


PAIRS = [
    Fault("copy_rect:lost_if_profiled_by_thread", "model_pairs_buffers/copy_rect.*"),
    Fault("fill_image:lost_if_profiled_by_thread", "model_pairs_images/fill_image.*"),
    Fault("svm_fill:lost_if_far_by_thread", "model_pairs_svm/svm_fill.*"),
    Fault("usm_fill:lost_if_profiled_by_thread", "model_pairs_usm/usm_fill.*"),
    Fault("recorded_fill:lost_if_far_by_thread", "model_pairs_command_buffers/fill.*"),
    Fault("write_rect:lost_on_second_device", "model_pairs_devices/write_rect.*"),
]

ORDER = [
    Fault("late_kernels,barrier:waits_dropped", "model_barriers/graph_*"),
    Fault("late_kernels,barriers:only_the_last", "model_barriers/graph_13", WRONG, "--full --max-memory 16M"),
    Fault("late_kernels,marker:waits_dropped", "model_barriers/gated_*"),
    Fault("late_kernels,copy:user_events_dropped", "model_user_events/graph_*"),
    Fault("late_kernels,semaphores,semaphore:wait_ignored", "model_semaphores/graph_*"),
    Fault("callback:loses_commands", "model_callbacks/*_0"),
    Fault("callback:never", "model_callbacks/mixed_0", "its callback never came"),
    Fault("maps:must_block", "model_early_unmaps/graph_0", "clEnqueueUnmapMemObject.* returned CL_INVALID_VALUE"),
    *(
        Fault(f"late_kernels,freed_early:{kind}", "model_released_handles/graph_*", CRASH)
        for kind in ("event", "kernel", "queue")
    ),
    Fault("freed_early:context", "model_released_contexts/graph_0", CRASH),
]

WIDTH = [
    Fault("table:commands", "flight_wide_commands/*.1025"),
    Fault("read:512_waits_only", "flight_wide_wait_lists/last_of_1025", f"{EARLY}|{WRONG}"),
    Fault("table:queues", "flight_wide_queues"),
    Fault("table:objects", "flight_wide_objects/buffers"),
]

SHAPES = [
    Fault("copy_image:width_11_bits", "image_*_extents/width_odd.copy"),
    Fault("fill_image:rows_12_bits", "image_2d_extents/height_max.fill"),
    Fault("write_image:to_z_dropped", "image_far_offsets/3d"),
    Fault("depth_images,compiler:depth_halved", "image_depth_kernels"),
    Fault("compiler:aligned_half3_packed", "kernel_halves"),
    Fault("sampler:mirror_repeats", "arg_filters"),
    Fault("clone:nulls_lost", "arg_drawn/kernel_0"),
    Fault("argument:no_way_back", "arg_drawn/kernel_1"),
]

# No test is about these commands' arguments: the call layer overwrites those of every call.
BORROWED = [
    Fault("svm_fill:pattern_borrowed", "order_user_event_svm/svm_fill"),
    Fault("copy_image:region_borrowed", "order_user_event_images/copy_image"),
]

LEAKS = [
    grows("leak:busy_queues", "life_growth_objects/busy_queue", "bytes"),
    grows("leak:event_chains", "life_growth_objects/event_chain", "bytes of the heap"),
    grows("leak:device_memory", "life_growth_buffers/write", "bytes of device memory"),
    grows("fill:leaks_heap", "life_growth_buffers/fill", "bytes of the heap"),
    grows("map_image:leaks_descriptor", "life_growth_images/map_image", "file descriptors"),
    grows("svm_map:leaks_mapping", "life_growth_svm/svm_map", "memory mappings"),
    grows("any:leaks_descriptor", "model_growth/sequence_0", "file descriptors"),
    grows("public:move_between_devices_leaks", "model_growth_devices/sequence_0", "bytes"),
    grows("leak:context_threads", "model_growth_contexts/released_last", "threads"),
]

# Bugs from the histories of public drivers; see faulty_driver/public.
PUBLIC = [
    Fault("public:parent_use_crashes_after_sub_buffers", "life_leak_sub_buffers/plain", CRASH),
    Fault("public:parent_write_crashes_after_sub_buffers", "life_leak_sub_buffers/plain", CRASH),
    grows("public:enqueued_svm_free_leaks", "life_growth_objects/svm_enqueued_free", "bytes"),
    grows("public:pointer_update_leaks", "life_growth_updates", "bytes"),
    Fault("public:huge_image_loses_mapped_writes", "image_far_offsets/2d", WRONG, "--max-memory 256M"),
    Fault("public:kernel_sees_width_of_buffer", "arg_image_sizes"),
    Fault("public:first_pixels_one_slice_only", "image_3d_host_ptr/rgba.float.*"),
    Fault("public:first_pixels_lost_at_depth_0", "image_1d_host_ptr/rgba.float.*"),
    Fault("public:copied_pointer_reported", "flags_queries/copy_host_ptr.*", "query query-tells-creation"),
    Fault("public:event_of_released_queue_crashes", "model_released_handles/graph_0", CRASH),
    Fault("public:host_pitch_above_size_refused", "rect_write_2d", "returned CL_INVALID_VALUE"),
    grows("public:awaited_events_leak", "life_growth_objects/marker_and_barrier", "bytes"),
    grows("public:copy_or_fill_leaks_context", "model_growth_contexts/released_last", ""),
]

FAULTS = [*PAIRS, *ORDER, *WIDTH, *SHAPES, *BORROWED, *LEAKS, *PUBLIC]
