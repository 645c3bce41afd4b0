"""What a trace does not say about OpenCL's functions: the names and C types of their parameters, and constants."""

from __future__ import annotations

# The parameters of the commands that move data, from the one after the queue on. Buffers and images share these names:
# `region` is one size or three, `_origin` one offset or three, and `_row` and `_slice` are pitches.
TRANSFERS = {
    "ReadBuffer": "source blocking source_origin region target",
    "WriteBuffer": "target blocking target_origin region source",
    "CopyBuffer": "source target source_origin target_origin region",
    "CopyBufferP2PAMD": "source target source_origin target_origin region",
    "ReadBufferRect": "source blocking source_origin target_origin region source_row source_slice target_row"
    " target_slice target",
    "WriteBufferRect": "target blocking target_origin source_origin region target_row target_slice source_row"
    " source_slice source",
    "CopyBufferRect": "source target source_origin target_origin region source_row source_slice target_row"
    " target_slice",
    "ReadImage": "source blocking source_origin region target_row target_slice target",
    "WriteImage": "target blocking target_origin region source_row source_slice source",
    "CopyImage": "source target source_origin target_origin region",
    "CopyImageToBuffer": "source target source_origin region target_origin",
    "CopyBufferToImage": "source target source_origin target_origin region",
    "SVMMemcpy": "blocking target source region",
    "MemcpyINTEL": "blocking target source region",
    "FillBuffer": "target pattern pattern_size target_origin region",
    "FillImage": "target color target_origin region",
    "SVMMemFill": "target pattern pattern_size region",
    "MemFillINTEL": "target pattern pattern_size region",
    "MapBuffer": "source blocking access source_origin region",
    "MapImage": "source blocking access source_origin region",
    "SVMMap": "blocking access source region",
}
# The leading parameters of each step whose arguments the tool reads or changes.
PARAMETERS = {
    operation: names.split()
    for operation, names in {
        **{f"clEnqueue{name}": f"queue {names}" for name, names in TRANSFERS.items()},
        **{
            f"clCommand{name}KHR": f"commands queue {names.replace('blocking', '')}"
            for name, names in TRANSFERS.items()
        },
        "clCreateCommandQueue": "context device properties",
        "clCreateCommandQueueWithProperties": "context device properties",
        "clCreateBuffer": "context flags size host",
        "clCreateBufferWithProperties": "context properties flags size host",
        "clCreateSubBuffer": "parent flags type buffer_region",
        "clCreateImage": "context flags format description host",
        "clCreateImageWithProperties": "context properties flags format description host",
        "clCreateImage2D": "context flags format width height row host",
        "clCreateImage3D": "context flags format width height depth row slice host",
        "clImportMemoryARM": "context flags properties host size",
        "clSVMAlloc": "context flags size",
        "clHostMemAllocINTEL": "context properties size",
        "clDeviceMemAllocINTEL": "context device properties size",
        "clSharedMemAllocINTEL": "context device properties size",
        "host": "size skew",
        "dma_buf": "size",
        "store": "pointer size",
        "compare": "pointer size",
    }.items()
}

EVENT_PARAMETERS = "cl_uint, const cl_event *, cl_event *"
SYNC_PARAMETERS = "cl_uint, const cl_uint *, cl_uint *, void **"
SIZES = "const size_t *"
PROPERTIES = "const cl_ulong *"
QUEUE = "cl_command_queue"
COMMAND_BUFFER = "cl_command_buffer_khr"
SEMAPHORE = "cl_semaphore_khr"
QUERY_PARAMETERS = "cl_uint, size_t, void *, size_t *"

# The result type and the parameter types of each function of an extension. A reproducer declares them itself, since
# OpenCL-Headers lacks or hides them, or declares them differently from one release to the next.
EXTENSION_CALLS = {
    "clCreateCommandBufferKHR": (COMMAND_BUFFER, f"cl_uint, const {QUEUE} *, {PROPERTIES}, cl_int *"),
    "clFinalizeCommandBufferKHR": ("cl_int", COMMAND_BUFFER),
    "clReleaseCommandBufferKHR": ("cl_int", COMMAND_BUFFER),
    "clGetCommandBufferInfoKHR": ("cl_int", f"{COMMAND_BUFFER}, {QUERY_PARAMETERS}"),
    "clEnqueueCommandBufferKHR": ("cl_int", f"cl_uint, {QUEUE} *, {COMMAND_BUFFER}, {EVENT_PARAMETERS}"),
    "clRemapCommandBufferKHR": (
        COMMAND_BUFFER,
        f"{COMMAND_BUFFER}, cl_bool, cl_uint, const {QUEUE} *, cl_uint, const void *, void *, cl_int *",
    ),
    "clCommandNDRangeKernelKHR": (
        "cl_int",
        f"{COMMAND_BUFFER}, {QUEUE}, {PROPERTIES}, cl_kernel, cl_uint, {SIZES}, {SIZES}, {SIZES}, {SYNC_PARAMETERS}",
    ),
    "clUpdateMutableCommandsKHR": ("cl_int", f"{COMMAND_BUFFER}, cl_uint, const cl_uint *, const void **"),
    "clEnqueueCopyBufferP2PAMD": ("cl_int", f"{QUEUE}, cl_mem, cl_mem, size_t, size_t, size_t, {EVENT_PARAMETERS}"),
    "clHostMemAllocINTEL": ("void *", f"cl_context, {PROPERTIES}, size_t, cl_uint, cl_int *"),
    "clDeviceMemAllocINTEL": ("void *", f"cl_context, cl_device_id, {PROPERTIES}, size_t, cl_uint, cl_int *"),
    "clSharedMemAllocINTEL": ("void *", f"cl_context, cl_device_id, {PROPERTIES}, size_t, cl_uint, cl_int *"),
    "clMemFreeINTEL": ("cl_int", "cl_context, void *"),
    "clMemBlockingFreeINTEL": ("cl_int", "cl_context, void *"),
    "clGetMemAllocInfoINTEL": ("cl_int", f"cl_context, const void *, {QUERY_PARAMETERS}"),
    "clSetKernelArgMemPointerINTEL": ("cl_int", "cl_kernel, cl_uint, const void *"),
    "clEnqueueMemcpyINTEL": ("cl_int", f"{QUEUE}, cl_bool, void *, const void *, size_t, {EVENT_PARAMETERS}"),
    "clEnqueueMemFillINTEL": ("cl_int", f"{QUEUE}, void *, const void *, size_t, size_t, {EVENT_PARAMETERS}"),
    "clEnqueueMigrateMemINTEL": (
        "cl_int",
        f"{QUEUE}, const void *, size_t, cl_mem_migration_flags, {EVENT_PARAMETERS}",
    ),
    "clSetKernelArgDevicePointerEXT": ("cl_int", "cl_kernel, cl_uint, cl_ulong"),
    "clEnqueueAcquireExternalMemObjectsKHR": ("cl_int", f"{QUEUE}, cl_uint, const cl_mem *, {EVENT_PARAMETERS}"),
    "clEnqueueReleaseExternalMemObjectsKHR": ("cl_int", f"{QUEUE}, cl_uint, const cl_mem *, {EVENT_PARAMETERS}"),
    "clCreateSemaphoreWithPropertiesKHR": (SEMAPHORE, f"cl_context, {PROPERTIES}, cl_int *"),
    **dict.fromkeys(
        ("clEnqueueSignalSemaphoresKHR", "clEnqueueWaitSemaphoresKHR"),
        ("cl_int", f"{QUEUE}, cl_uint, const {SEMAPHORE} *, {PROPERTIES}, {EVENT_PARAMETERS}"),
    ),
    "clReleaseSemaphoreKHR": ("cl_int", SEMAPHORE),
    "clImportMemoryARM": ("cl_mem", "cl_context, cl_mem_flags, const intptr_t *, void *, size_t, cl_int *"),
}

# The types of a clCommand* call's parameters between its queue, or its properties, and its sync points.
RECORDED_COMMANDS = {
    "clCommandCopyBufferKHR": "cl_mem, cl_mem, size_t, size_t, size_t",
    "clCommandCopyBufferRectKHR": f"cl_mem, cl_mem, {SIZES}, {SIZES}, {SIZES}, size_t, size_t, size_t, size_t",
    "clCommandCopyImageKHR": f"cl_mem, cl_mem, {SIZES}, {SIZES}, {SIZES}",
    "clCommandCopyImageToBufferKHR": f"cl_mem, cl_mem, {SIZES}, {SIZES}, size_t",
    "clCommandCopyBufferToImageKHR": f"cl_mem, cl_mem, size_t, {SIZES}, {SIZES}",
    "clCommandFillBufferKHR": "cl_mem, const void *, size_t, size_t, size_t",
    "clCommandFillImageKHR": f"cl_mem, const void *, {SIZES}, {SIZES}",
    "clCommandSVMMemcpyKHR": "void *, const void *, size_t",
    "clCommandSVMMemFillKHR": "void *, const void *, size_t, size_t",
    "clCommandBarrierWithWaitListKHR": "",
}

# The C type of an argument that the trace shows as a list, by call and position, unless it is an array of sizes or of
# handles.
LIST_TYPES = {
    ("clCreateContext", 0): "cl_context_properties[]",
    ("clCreateSubDevices", 1): "cl_device_partition_property[]",
    ("clCreateCommandQueueWithProperties", 2): "cl_queue_properties[]",
    ("clCreateBuffer", 3): "struct xilinx_pointer",
    ("clCreateSubBuffer", 3): "cl_buffer_region",
    **{(call, 2): "cl_image_format" for call in ("clCreateImage", "clCreateImage2D", "clCreateImage3D")},
    ("clCreateImage", 3): "cl_image_desc",
    ("clCreateBufferWithProperties", 1): "cl_mem_properties[]",
    ("clCreateImageWithProperties", 1): "cl_mem_properties[]",
    ("clCreateImageWithProperties", 3): "cl_image_format",
    ("clCreateImageWithProperties", 4): "cl_image_desc",
    ("clEnqueueMigrateMemObjects", 2): "cl_mem[]",
    ("clEnqueueSVMMigrateMem", 2): "const void *[]",
    ("clEnqueueSVMFree", 2): "void *[]",
}
IMAGE_FIELDS = ["image_type", "image_width", "image_height", "image_depth", "image_array_size", "image_row_pitch"]
IMAGE_FIELDS += ["image_slice_pitch", "num_mip_levels", "num_samples", "buffer"]

MIGRATION_FLAGS = ("CL_MIGRATE_MEM_OBJECT_HOST", "CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED")
# For an argument that the trace shows as a number, by call and position: the names of its bits, the lowest first.
BIT_NAMES = {
    ("clCreateCommandQueue", 2): ("CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE", "CL_QUEUE_PROFILING_ENABLE"),
    ("clEnqueueMigrateMemObjects", 3): MIGRATION_FLAGS,
    ("clEnqueueMigrateMemINTEL", 3): MIGRATION_FLAGS,
    ("clEnqueueSVMMigrateMem", 4): MIGRATION_FLAGS,
}
SAMPLER_CONSTANTS = {
    0x1130: "CL_ADDRESS_NONE",
    0x1131: "CL_ADDRESS_CLAMP_TO_EDGE",
    0x1132: "CL_ADDRESS_CLAMP",
    0x1133: "CL_ADDRESS_REPEAT",
    0x1134: "CL_ADDRESS_MIRRORED_REPEAT",
    0x1140: "CL_FILTER_NEAREST",
    0x1141: "CL_FILTER_LINEAR",
}
EVENT_STATUSES = {0: "CL_COMPLETE", 1: "CL_RUNNING", 2: "CL_SUBMITTED"}

# The constants of extensions, which a trace shows as numbers. A reproducer defines those that it uses.
EXTENSION_CONSTANTS = {
    0x1293: "CL_COMMAND_BUFFER_FLAGS_KHR",
    0x1295: "CL_COMMAND_BUFFER_NUM_QUEUES_KHR",
    0x1297: "CL_COMMAND_BUFFER_STATE_KHR",
    0x12B1: "CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR",
    0x203D: "CL_SEMAPHORE_TYPE_KHR",
    0x2051: "CL_MEM_DEVICE_HANDLE_LIST_KHR",
    0x2067: "CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR",
    0x40B2: "CL_IMPORT_TYPE_ARM",
    0x40B3: "CL_IMPORT_TYPE_HOST_ARM",
    0x40B4: "CL_IMPORT_TYPE_DMA_BUF_ARM",
    0x41E3: "CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM",
    0x4195: "CL_MEM_ALLOC_FLAGS_INTEL",
    0x419A: "CL_MEM_ALLOC_TYPE_INTEL",
    0x419B: "CL_MEM_ALLOC_BASE_PTR_INTEL",
    0x419C: "CL_MEM_ALLOC_SIZE_INTEL",
    0x419D: "CL_MEM_ALLOC_DEVICE_INTEL",
    0x4200: "CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL",
    0x4201: "CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL",
    0x4202: "CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL",
    0x4203: "CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL",
    0x5000: "CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT",
    0x5001: "CL_MEM_DEVICE_ADDRESS_EXT",
    0x5002: "CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT",
}

# The kind of object that a step returns, by a regular expression for its operation. `commands` is a command buffer.
RESULT_KINDS = {
    "clCreateContext": "context",
    "clCreateCommandQueue.*": "queue",
    "clCreateSemaphoreWithPropertiesKHR": "semaphore",
    "clCreateSampler": "sampler",
    "clCreateProgram.*": "program",
    "clCreateKernel|clCloneKernel": "kernel",
    "clCreateUserEvent": "event",
    "cl(Create|Remap)CommandBufferKHR": "commands",
    "clCreateBuffer.*|clImportMemoryARM": "buffer",
    "clCreateSubBuffer": "sub_buffer",
    "clCreateImage.*": "image",
    "clCreatePipe": "pipe",
    "clEnqueueMap.*": "mapping",
    "clSVMAlloc": "svm",
    "cl.*MemAllocINTEL": "usm",
    **{kind: kind for kind in ("host", "dma_buf", "address")},
}
# The C type of each kind of object that is no pointer. `point` is a sync point, and `command` a mutable command.
HANDLE_TYPES = {
    **{kind: f"cl_{kind}" for kind in ("context", "sampler", "program", "kernel", "event")},
    **dict.fromkeys(("buffer", "sub_buffer", "image", "pipe"), "cl_mem"),
    **dict.fromkeys(("device", "sub_device"), "cl_device_id"),
    "platform": "cl_platform_id",
    "queue": QUEUE,
    "commands": COMMAND_BUFFER,
    "semaphore": SEMAPHORE,
    "point": "cl_uint",
    "command": "void *",
}


def parameter_types(call: str) -> list[str]:
    """The C types of the parameters of an extension's function. The list is empty for one that cl.h declares."""
    if call in RECORDED_COMMANDS:
        return [COMMAND_BUFFER, QUEUE, *filter(None, RECORDED_COMMANDS[call].split(", ")), *SYNC_PARAMETERS.split(", ")]
    return EXTENSION_CALLS[call][1].split(", ") if call in EXTENSION_CALLS else []
