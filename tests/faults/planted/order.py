"""The planted faults about order and lifetime. test_slow_board.py plants them on a slow board too."""

from faults.planted.fault import EARLY, LEAKS, WRONG, Fault, each

BUFFER_CALLS = (
    "write",
    "read",
    "copy",
    "write_rect",
    "read_rect",
    "copy_rect",
    "fill",
    "map",
    "unmap",
    "migrate",
    "kernel",
)
IMAGE_CALLS = (
    "write_image",
    "read_image",
    "copy_image",
    "fill_image",
    "image_to_buffer",
    "buffer_to_image",
    "map_image",
)
SVM_CALLS = ("svm_copy", "svm_fill", "svm_map", "svm_unmap", "svm_migrate")
CALLS = {"buffers": BUFFER_CALLS, "images": IMAGE_CALLS, "svm": SVM_CALLS}

ORDER = [
    *(
        Fault(f"{call}:waits_dropped", f"order_user_event_{kind}", EARLY, slow_case=call)
        for kind, calls in CALLS.items()
        for call in calls
    ),
    *(
        Fault(f"fill:{mistake}", "order_user_event_buffers", EARLY, slow_case="fill.*")
        for mistake in ("first_wait_only", "last_wait_only", "eight_waits_only")
    ),
    Fault("read:waits_dropped", "order_blocking_buffers order_two_queues_buffers", EARLY, slow_case="read"),
    Fault(
        "any:completes_early",
        "order_one_queue_* order_barrier_* order_marker_*",
        f"{EARLY}|{WRONG}",
        slow_case="*fill*",
    ),
    *(
        Fault(f"{calls[3]}:completes_early", f"order_two_*_{kind} order_out_of_order_{kind}", EARLY, slow_case=calls[3])
        for kind, calls in CALLS.items()
    ),
    Fault("map:returns_early", "order_blocking_buffers", EARLY, slow_case="map"),
    Fault("map_image:returns_early", "order_blocking_images", EARLY, slow_case="map_image"),
    Fault("svm_map:returns_early", "order_blocking_svm", EARLY, slow_case="svm_map"),
    *each("svm_free", "at_once after_1_ms", "svm_enqueue_free", "freed before an earlier command"),
    # A replay that is late for the user event may still pass the copy before it.
    Fault("replay:waits_dropped", "cmdbuf_wait_list cmdbuf_empty_wait_list", f"{EARLY}|{WRONG}"),
    Fault("amd,peer_copy:waits_dropped", "p2p_amd_wait_list", EARLY),
]

RAN_OUT = "memory leaks: round"
LIFE = [
    Fault("destructor:twice", "life_destructor_callbacks", "came in the order|only . of 3"),
    Fault("destructor:refused", "life_destructor_callbacks", "clSetMemObjectDestructorCallback.* returned CL_"),
    Fault("destructor:at_release", "life_destructor_callbacks", "reference was left"),
    # The slow board holds the commands, which else may be complete before the release.
    Fault("slow_board,destructor:at_release", "life_release_in_use_*", "was destroyed while", slow_case="copy*"),
    Fault("destructor:never", "life_host_ptr_reuse", "never came"),
    Fault("create_sub:leaks", "life_leak_sub_buffers", LEAKS),
    Fault("create_image:leaks", "life_leak_buffer_images", LEAKS),
    *(
        Fault(f"{call}:leaks", "life_leak_small_buffers", LEAKS, slow_case=call)
        for call in ("write_rect", "fill", "migrate")
    ),
    Fault("fill_image:leaks", "life_leak_small_images", LEAKS, slow_case="fill_image"),
    Fault("copy_rect:leaks_when_large", "life_leak_large_buffers", LEAKS, slow_case="copy_rect"),
    Fault("small_memory,fill:leaks_staging", "life_leak_large_buffers", RAN_OUT, slow_case="fill"),
    Fault("small_memory,copy_image:leaks_staging", "life_leak_large_images", RAN_OUT, slow_case="copy_image"),
    Fault("small_memory,svm_alloc:leaks", "life_leak_large_svm", RAN_OUT, slow_case="svm_copy"),
]

FAULTS = ORDER + LIFE
