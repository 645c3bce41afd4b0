"""The planted faults of buffers, images, SVM and the commands on them."""

from faults.planted.fault import ACCEPTED, REFUSED_WITH_ROOM, WRONG, WRONG_OR_REFUSED, Fault, each

ORIGINS = "to_x_dropped to_y_dropped to_z_dropped from_x_dropped from_y_dropped from_z_dropped origins_swapped"
REGIONS = "last_pixel_dropped last_row_dropped one_slice_only"
PITCHES = "to_pitches_dropped from_pitches_dropped to_slice_dropped from_slice_dropped"
LINEAR = "offsets_aligned_down offsets_16_bits one_short tail_dropped"
BIG = "--max-memory 64M"
FULL = "--full"

FLAGS = [
    Fault("kernel:corrupts", "flags_read_write_* flags_write_only_*_ptr flags_write_only_plain"),
    Fault("pattern_check_v1:lost", "flags_read_only_*_ptr flags_read_only_plain", "checking kernel did not run"),
    Fault("pattern_check_v1:last_pixel_dropped", "flags_read_only_plain", "checking kernel did not run in full"),
    Fault("pattern_fill_v1:last_pixel_dropped", "flags_write_only_plain"),
    Fault("gpu,fold_records_v1:lost", "alloc_single_buffer_blocking", "checking kernel did not run"),
    Fault("create:read_only_bars_host", "flags_read_only_transfers", "CL_INVALID_OPERATION"),
    Fault("create:write_only_bars_host", "flags_write_only_transfers", "CL_INVALID_OPERATION"),
    Fault("create:copy_is_use", "flags_*copy_snapshot"),
    Fault("create:copy_short", "flags_*copy_snapshot flags_host_no_access"),
    Fault("create:restriction_bars_all", "flags_host_read_only flags_host_write_only", "CL_INVALID_OPERATION"),
    Fault("map:invalidates", "flags_host_write_only"),
    Fault("create:host_access_dropped", "flags_host_*_errors", ACCEPTED),
    Fault("create:wrong_error", "flags_errors alloc_above_limit_errors", r"CL_OUT_OF_RESOURCES \(-5\), not CL_INVALID"),
    Fault("create_with_properties:copy_short", "flags_with_properties"),
    Fault("query:size_rounded", "flags_queries", "CL_MEM_SIZE of buffer"),
    Fault("build:fails", "flags_read_write_plain", "clBuildProgram returned CL_BUILD_PROGRAM_FAILURE.*error"),
]

TRANSFER = [
    *each("write", f"to_x_dropped {LINEAR} one_long", "transfer_write_*blocking"),
    *each("read", f"from_x_dropped {LINEAR} one_long", "transfer_read_*blocking"),
    *each("copy", f"to_x_dropped from_x_dropped origins_swapped {LINEAR} one_long", "transfer_copy"),
    Fault("write:returns_early", "transfer_write_blocking"),
    Fault("read:returns_early", "transfer_read_blocking"),
    Fault("copy:lost_within_one_object", "transfer_copy_within"),
    Fault("read:old_copy", "transfer_routes_*"),
    Fault("read_rect:old_copy", "transfer_routes_plain"),
    Fault("write:lost_to_own_pointer,shadows", "transfer_own_host_ptr"),
    Fault("read:one_short", "transfer_pinned"),
    Fault("copy:lost_rarely", "transfer_burst"),
    Fault("read:races", "transfer_threads"),
    Fault("write:lost_if_zero", "transfer_uniform_data"),
    Fault("create:aliases", "transfer_many_buffers", f"{WRONG}|OVERLAP"),
    Fault("write:size_4_mib", "transfer_large_write_*"),
    Fault("write:2_to_8_mib_refused", "transfer_large_write_*", REFUSED_WITH_ROOM, BIG),
    Fault("read:size_4_mib", "transfer_large_read_*"),
    Fault("copy:size_4_mib", "transfer_large_copy"),
    *(
        Fault(f"{call}:offsets_24_bits", "transfer_far_offsets", WRONG_OR_REFUSED, BIG)
        for call in ("write", "read", "copy")
    ),
    Fault("copy:offsets_32_bits", "transfer_far_offsets", WRONG, FULL),
    Fault("write:breaks_after_2_gib", "transfer_2gib_write", f"{WRONG}|checking kernel", FULL),
    Fault("read:size_31_bits", "transfer_2gib_read", WRONG, FULL),
    Fault("copy:size_31_bits", "transfer_2gib_copy", WRONG, FULL),
    *(Fault(f"{call}:size_32_bits", f"transfer_4gib_{call}", WRONG, FULL) for call in ("write", "read", "copy")),
    Fault("any:error_swallowed", "transfer_*_errors fill_*_errors rect_*_errors", ACCEPTED),
    Fault("write:writes_before_refusing", "transfer_write_errors"),
    Fault("copy:old_sub_on_second_device", "transfer_model", r"shrunk to [1-5] operation(?s:.*)clEnqueueCopyBuffer"),
    Fault(
        "fill:sub_origin_dropped", "transfer_model", r"shrunk to 1 operation(?s:.*)clEnqueueFillBuffer\(queue\d, sub"
    ),
]

FILL = [
    *each("fill", "to_x_dropped offsets_16_bits one_short one_long pattern_zeroed", "fill_pattern_1 fill_pattern_16"),
    Fault("fill:pattern_halved", "fill_pattern_[2-9] fill_pattern_?? fill_pattern_128"),
    Fault("fill:pattern_looks_uniform", "fill_nearly_uniform"),
    Fault("fill:pattern_borrowed", "fill_pattern_reuse"),
    Fault("fill:crash", "fill_pattern_4", r"signal 11 .* clEnqueueFillBuffer\(queue0, buffer"),
    Fault("fill:size_4_mib", "fill_large"),
    Fault("fill:offsets_24_bits", "fill_far_offsets", WRONG, BIG),
    Fault("fill:size_31_bits", "fill_2gib", WRONG, FULL),
    Fault("fill:size_32_bits", "fill_4gib", WRONG, FULL),
]

RECT = [
    *(
        fault
        for call in ("write", "read", "copy")
        for fault in (
            *each(f"{call}_rect", f"{ORIGINS} {REGIONS} {PITCHES} zero_slice_ignores_row", f"rect_{call}_3d"),
            *each(f"{call}_rect", "zero_pitch_from_other_side", f"rect_{call}_2d"),
            Fault(f"{call}_rect:exact_fit_refused", f"rect_exact_{call}", "returned CL_INVALID_VALUE"),
            Fault(f"{call}_rect:rows_12_bits", f"rect_large_{call}"),
            Fault(f"{call}_rect:offsets_24_bits", "rect_far_offsets", WRONG_OR_REFUSED, BIG),
        )
    ),
    Fault("write_rect:returns_early", "rect_write_2d"),
    Fault("read_rect:returns_early", "rect_read_2d"),
    Fault("copy_rect:lost_within_one_object", "rect_copy_within"),
    Fault("copy_rect:region_borrowed", "rect_arguments_reuse"),
    Fault("write_rect:long_sides_refused", "rect_large_write", REFUSED_WITH_ROOM),
]

POINTER = "which is not its host pointer plus"
MAP = [
    *each("map", "from_x_dropped offsets_aligned_down offsets_16_bits old_copy", "map_read", f"{WRONG}|INVALID_VALUE"),
    Fault("map:invalidates", "map_write map_read_write"),
    Fault("map:invalidates_all", "map_write_invalidate"),
    Fault("map:returns_early,shadows", "map_read"),
    Fault("shadows,shadows:stale_at_map", "map_read map_overlapping_reads map_repeated"),
    Fault("shadows,shadows:stale_at_unmap", "map_write* map_several_at_once map_other_queue"),
    Fault("create:use_is_copy", "map_read", POINTER),
    Fault("create:pointer_aligned_down", "map_misaligned_host_ptr", POINTER),
    Fault("map:races", "map_threads_*"),
    Fault("map:lost", "map_threads_*", "succeeded but returned NULL"),
    Fault("map:corrupts_when_large", "map_large"),
    Fault("map:offsets_24_bits", "map_far_offsets", WRONG, BIG),
    Fault("map:corrupts_when_large", "map_2gib map_4gib", WRONG, FULL),
    Fault("any:error_swallowed", "map_*_errors", ACCEPTED),
]

SUB = [
    Fault(
        "create_sub:origin_dropped",
        "sub_siblings sub_overlapping sub_copy_between_siblings sub_siblings_at_once",
        f"{WRONG}|OVERLAP",
    ),
    *(
        Fault(f"{call}:sub_origin_dropped", f"sub_{call}", WRONG_OR_REFUSED)
        for call in (
            "write",
            "read",
            "copy",
            "write_rect",
            "read_rect",
            "copy_rect",
            "fill",
            "image_to_buffer",
            "buffer_to_image",
        )
    ),
    Fault("create_sub:origin_dropped", "sub_map sub_unmap sub_migrate"),
    Fault("copy_rect:source_sub_origin_for_target", "sub_copy_rect", WRONG_OR_REFUSED),
    Fault("argument:parent_for_sub", "sub_kernel"),
    Fault("read:old_sub_on_second_device", "sub_*_two_devices"),
    Fault("create_sub:origin_aligned_down", "sub_alignment sub_alignment_errors", f"{WRONG}|{ACCEPTED}"),
    Fault("create_sub:origin_24_bits", "sub_far_origins", WRONG, BIG),
    Fault("create_sub:flags_dropped", "sub_inheritance sub_flag_errors", f"CL_MEM_FLAGS of sub|{ACCEPTED}"),
    Fault("query:flags_not_inherited", "sub_inheritance", "CL_MEM_FLAGS of sub"),
    Fault("create_sub:detached", "sub_outlives_parent"),
    Fault("create_sub:size_to_end", "sub_access_errors sub_range_errors", f"{ACCEPTED}|not CL_INVALID"),
    Fault("create_sub:wrong_error", "sub_wrap_errors", "CL_OUT_OF_RESOURCES"),
    Fault("copy:error_swallowed", "sub_overlap_errors", ACCEPTED),
]

IMAGE = [
    Fault("write_image:to_x_dropped", "image_*_transfer"),
    *each(
        "write_image",
        f"to_y_dropped to_z_dropped {REGIONS} from_pitches_dropped from_slice_dropped returns_early",
        "image_3d_transfer",
    ),
    *each(
        "read_image",
        f"from_x_dropped from_y_dropped from_z_dropped {REGIONS} to_pitches_dropped to_slice_dropped",
        "image_2d_array_transfer",
    ),
    *each("read_image", "zero_pitch_is_image_width returns_early", "image_2d_transfer"),
    Fault("copy_image:from_x_dropped", "image_*_copy image_copy_between_types"),
    *each("copy_image", f"{ORIGINS} {REGIONS}", "image_3d_copy"),
    Fault("copy_image:region_borrowed", "image_arguments_reuse"),
    Fault("fill_image:pattern_borrowed", "image_arguments_reuse"),
    Fault("copy_image:lost_within_one_object", "image_copy_within"),
    Fault("fill_image:red_and_blue_swapped", "image_*_fill"),
    *each("fill_image", f"to_x_dropped to_y_dropped to_z_dropped {REGIONS}", "image_2d_array_fill"),
    Fault("map_image:from_x_dropped", "image_*_map", f"{WRONG}|{POINTER}"),
    *each("map_image", "from_y_dropped from_z_dropped tight_pitch_reported", "image_3d_map", f"{WRONG}|{POINTER}"),
    Fault("buffer_to_image:from_x_dropped", "image_*_buffers"),
    *each("buffer_to_image", f"to_x_dropped to_y_dropped to_z_dropped {REGIONS}", "image_3d_buffers"),
    *each(
        "image_to_buffer", f"to_x_dropped from_x_dropped from_y_dropped from_z_dropped {REGIONS}", "image_3d_buffers"
    ),
    Fault("create_image:pitches_dropped", "image_1d_array_host_ptr image_2d*_host_ptr"),
    Fault("create_image:slice_pitch_dropped", "image_3d_host_ptr"),
    Fault("create_image:pixels_dropped", "image_1d_host_ptr"),
    Fault("create_image:own_buffer", "image_1d_buffer_host_ptr image_1d_buffer_shared"),
    Fault("create_image_2d:pitches_dropped", "image_create_2d_3d"),
    Fault("create_with_properties:pitches_dropped", "image_with_properties"),
    Fault("kernel:corrupts", "image_*_kernel_write"),
    Fault("kernel:lost", "image_*_kernel_read"),
    Fault("write_image:from_slice_dropped", "image_1d_array_slice_pitch"),
    Fault("create_image:own_buffer,image_from_buffer", "image_2d_buffer_shared"),
    Fault("query:always_buffer", "image_queries", "CL_MEM_TYPE of image"),
    Fault("write_image:origins_10_bits", "image_longest_sides"),
    Fault("buffer_to_image:corrupts_when_large", "image_large"),
    Fault("any:error_swallowed", "image_*_errors", ACCEPTED),
]

SVM = [
    *each("svm_copy", "to_x_dropped from_x_dropped returns_early", "svm_coarse_copy"),
    Fault("svm_copy:one_short", "svm_*_copy"),
    Fault("svm_fill:pattern_halved", "svm_*_fill"),
    *each("svm_fill", "to_x_dropped one_short", "svm_coarse_fill"),
    Fault("svm_map:invalidates", "svm_*_map"),
    Fault("svm_migrate:corrupts", "svm_*_migrate"),
    Fault("argument:svm_offset_dropped", "svm_coarse_kernel svm_fine_kernel"),
    Fault("kernel:lost", "svm_system_kernel svm_*_pointers", f"{WRONG}|checking kernel"),
    Fault("svm_copy:size_4_mib", "svm_large"),
    Fault("svm_alloc:misaligned", "svm_alignment", "for alignment"),
    Fault("create:use_is_copy", "svm_under_buffer", f"{WRONG}|{POINTER}"),
    Fault("any:error_swallowed", "svm_errors", ACCEPTED),
]

MIGRATE = [
    Fault("migrate:restores_old_data", "migrate_one_device migrate_root_devices migrate_equal_partition migrate_*_ptr"),
    Fault("affinity,migrate:restores_old_data", "migrate_affinity_*"),
    Fault("migrate:corrupts", "migrate_lists migrate_awkward_sizes migrate_images migrate_sub_buffers"),
    Fault("migrate:corrupts_when_large", "migrate_large"),
    Fault("add_words_v1:lost_on_second_device", "migrate_root_devices"),
    Fault("migrate:list_borrowed", "migrate_arguments_reuse", "signal 11"),
    Fault("migrate:error_swallowed", "migrate_errors", ACCEPTED),
]

CMDBUF = [
    *each("recorded_copy", "to_x_dropped from_x_dropped one_short", "cmdbuf_copy"),
    *each("recorded_copy_rect", "to_y_dropped from_x_dropped from_pitches_dropped one_slice_only", "cmdbuf_copy_rect"),
    *each("recorded_fill", "to_x_dropped one_short pattern_zeroed", "cmdbuf_fill"),
    Fault("recorded_fill:pattern_halved", "cmdbuf_fill_patterns"),
    *each("recorded_copy_image", "origins_swapped last_row_dropped", "cmdbuf_copy_image"),
    *each("recorded_fill_image", "to_y_dropped pattern_zeroed", "cmdbuf_fill_image"),
    *each("recorded_image_to_buffer", "to_x_dropped from_x_dropped", "cmdbuf_image_to_buffer"),
    *each("recorded_buffer_to_image", "to_y_dropped from_x_dropped", "cmdbuf_buffer_to_image"),
    *each("recorded_svm_copy", "to_x_dropped from_x_dropped", "cmdbuf_svm_copy"),
    *each("recorded_svm_fill", "to_x_dropped pattern_zeroed", "cmdbuf_svm_fill"),
    Fault("recorded_kernel:lost", "cmdbuf_kernel cmdbuf_pipeline_*"),
    Fault("recorded_kernel:late_arguments", "cmdbuf_kernel_arguments"),
    Fault("recorded_fill:one_short", "cmdbuf_pipeline_one_queue"),
    Fault("replay:lost", "cmdbuf_holds_operands"),
    Fault("replay:lost_rarely", "cmdbuf_replays*"),
    Fault("remap:commands_lost", "cmdbuf_remap_*"),
    Fault("finalize:lost", "cmdbuf_copy", "state once finalized is 0, not 1"),
    Fault("recorded_copy:error_swallowed", "cmdbuf_errors", ACCEPTED),
    Fault("extensions:no_calls", "cmdbuf_copy", "reports the extension but has no clCreateCommandBufferKHR"),
]

P2P = [
    Fault("amd,peer_copy:corrupts_silently", "p2p_amd_*mib_*", WRONG, "--max-memory 256M"),
    *(
        Fault(f"amd,peer_copy:{mistake}", "p2p_amd_offsets_*", WRONG_OR_REFUSED)
        for mistake in ("to_x_dropped", "from_x_dropped", "tail_dropped")
    ),
    Fault("amd,peer_copy:lost_on_second_device", "p2p_amd_all_pairs_*"),
    Fault("amd,peer_copy:error_swallowed", "p2p_amd_errors", ACCEPTED),
    Fault("copy:lost_on_second_device", "p2p_shared_*", WRONG, "--max-memory 256M"),
    Fault("write:one_short", "p2p_host_*", f"{WRONG}|checking kernel", "--max-memory 256M"),
]

SPEED = [
    Fault("write:size_4_mib", "speed_upload_*", WRONG, BIG),
    Fault("read:size_4_mib", "speed_download_*", WRONG, BIG),
    Fault("map:corrupts", "speed_map"),
    Fault("copy:size_4_mib", "speed_copy", WRONG, BIG),
    Fault("fill:one_short", "speed_fill"),
    Fault("pattern_fill_v1:last_pixel_dropped", "speed_kernel_*"),
    Fault("migrate:corrupts", "speed_migrate"),
]

ALLOC = [
    Fault("small_memory,limits:disagree", "alloc_limits", "exceeds CL_DEVICE_GLOBAL_MEM_SIZE"),
    Fault("write:offsets_16_bits", "alloc_*_buffer_*"),
    Fault("write_image:last_row_dropped", "alloc_*_image2d_read_*"),
    Fault("image_fill_v1:last_pixel_dropped", "alloc_*_image2d_write_*"),
    Fault("no_compiler,write:offsets_16_bits", "alloc_single_buffer_blocking"),
    Fault("create:aliases", "alloc_multiple_buffer_blocking"),
    Fault("create:low_limit", "alloc_single_buffer_*", "cannot hold more than an eighth of 16 MiB"),
    Fault("create:low_limit,fails_in_event", "alloc_single_buffer_*", "cannot hold more than an eighth of 16 MiB"),
    Fault("write:aborts_when_large", "alloc_single_buffer_blocking", r"signal 6 .* clEnqueueWriteBuffer"),
]

STUCK = r"diagnosis: stuck bits in the word at 0x1230: 0x00001000 stay 1, 0x00000000 stay 0"
ALIASED = r"diagnosis: aliased addresses: a write to 0x9230 lands on 0x1230; they differ in address bits 0x8000"
RAM = [
    Fault("kernel:stuck_bit", "ram_*", STUCK),
    Fault("kernel:aliased_cells", "ram_address ram_random", ALIASED),
    Fault("no_compiler,write:stuck_bit", "ram_*", STUCK),
    Fault("no_compiler,write:aliased_cells", "ram_address", ALIASED),
    Fault("pattern_invert_v1:corrupts", "ram_moving_inversions", "diagnosis: no stuck bit and no aliasing"),
]

FAULTS = FLAGS + TRANSFER + FILL + RECT + MAP + SUB + IMAGE + SVM + MIGRATE + CMDBUF + P2P + SPEED + ALLOC + RAM
