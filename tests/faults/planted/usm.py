"""The planted faults of USM, buffer addresses, immutable objects and imports."""

from faults.planted.fault import ACCEPTED, EARLY, WRONG, Fault, each

REFERENCES = "references once its import is released"

USM = [
    *each("usm_copy", "to_x_dropped from_x_dropped offsets_16_bits tail_dropped returns_early", "usm_copy"),
    *each("usm_fill", "to_x_dropped pattern_halved one_short", "usm_fill"),
    Fault("usm_fill:size_4_mib", "usm_large", options="--max-memory 64M"),
    Fault("usm_argument:offset_dropped", "usm_kernel"),
    Fault("indirect:not_resident", "usm_indirect arg_address_indirect"),
    Fault("usm_migrate:corrupts", "usm_migrate"),
    Fault("usm_copy:lost_on_second_device", "usm_two_devices"),
    Fault("usm_copy:waits_dropped", "usm_order", EARLY),
    Fault("usm_fill:waits_dropped", "usm_order", EARLY),
    Fault("usm_fill:pattern_borrowed", "usm_order"),
    Fault("usm_free:at_once", "usm_free", EARLY),
    Fault("usm_alloc:misaligned", "usm_alignment", "for an alignment of 16"),
    Fault("usm_query:pointer_as_base", "usm_queries", "query 0x419b of"),
    Fault("usm_copy:error_swallowed", "usm_errors", ACCEPTED),
    Fault("address:offset_dropped", "arg_address"),
]

IMMUTABLE = [
    Fault("immutable:data_dropped", "transfer_immutable image_immutable"),
    Fault("immutable:is_read_only", "transfer_immutable_errors", ACCEPTED),
    Fault("immutable:not_for_images", "transfer_immutable_errors", ACCEPTED),
    Fault("immutable:not_inherited", "transfer_immutable_errors", ACCEPTED),
]

# These need no kernels, images or user events, so test_imports.py plants them around real dma-bufs too.
IMPORTED_BUFFERS = [
    Fault("imports,acquire:once", "import_khr_buffer"),
    Fault("imports,release:lost", "import_khr_buffer"),
    Fault("imports,import:whole_pages_written", "import_khr_buffer"),
    Fault("imports,import:borrows", "import_khr_closed"),
    Fault("imports,import:leaks_descriptor", "import_khr_descriptors", REFERENCES),
    Fault("imports,import:leaks_mapping", "import_arm_descriptors import_qcom_descriptors", REFERENCES),
    Fault("imports,import:closes_twice", "import_khr_descriptors", REFERENCES),
    Fault("imports,import:takes_descriptor", "import_arm_descriptors import_qcom_descriptors", f"has 0 {REFERENCES}"),
    Fault("imports,import:copies", "import_arm_buffer import_arm_host import_qcom_coherent"),
    Fault("imports,shadows,shadows:stale_at_map", "import_qcom_buffer"),
    Fault("imports,shadows,shadows:stale_at_unmap", "import_qcom_buffer"),
    Fault("imports,import:page_aligned_down", "import_arm_host"),
    Fault("imports,import:unchecked", "import_khr_errors import_arm_errors", ACCEPTED),
]

FAULTS = [
    *USM,
    *IMMUTABLE,
    *IMPORTED_BUFFERS,
    Fault("imports,acquire:first_only", "import_khr_order"),
    Fault("imports,acquire:at_enqueue", "import_khr_order"),
    Fault("imports,acquire:waits_dropped", "import_khr_order", f"{WRONG}|{EARLY}"),
    Fault("imports,release:completes_early", "import_khr_order", f"{WRONG}|{EARLY}"),
    Fault("imports,import:pitch_dropped", "import_khr_image import_qcom_image"),
    Fault("imports,import:unchecked", "import_qcom_errors", ACCEPTED),
    Fault("imports,release:once", "import_khr_image"),
    Fault("imports,create_image:pitches_dropped", "import_arm_image"),
]
