"""Writes an OpenCL call as a C expression."""

from __future__ import annotations

import re
import struct
from typing import Any

from .images import image_of
from .prototypes import (
    BIT_NAMES,
    EVENT_STATUSES,
    EXTENSION_CALLS,
    EXTENSION_CONSTANTS,
    IMAGE_FIELDS,
    LIST_TYPES,
    RECORDED_COMMANDS,
    SAMPLER_CONSTANTS,
    parameter_types,
)
from .steps import POINTERS, NoReproducer, Ref, Step, Value, refs_in
from .variables import Variables, c_string

QUALCOMM_POINTER = "0x20000000"  # CL_MEM_EXT_HOST_PTR_QCOM
NO_BREAK_SPACE = "\0"  # stands for a space at which a long line must not be wrapped


def integer_literal(value: int) -> str:
    """A number as C. One close to 2^64 is written with SIZE_MAX, so that it also wraps around on a 32-bit host."""
    if value < 1 << 63:
        return str(value)
    below_maximum = (1 << 64) - 1 - value
    return f"{value}u" if below_maximum >> 40 else f"SIZE_MAX - {below_maximum}".removesuffix(" - 0")


def array_for_bytes(data: bytes) -> tuple[str, str]:
    """The C type and the initializers of an array that holds these bytes."""
    if len(data) % 4 != 0 or not data:
        return "cl_uchar[]", ", ".join(str(byte) for byte in data or b"\0")
    words = struct.unpack(f"<{len(data) // 4}I", data)
    return "cl_uint[]", ", ".join(f"{word:#x}" if word >> 16 else str(word) for word in words)


class Call:
    """Writes one call, and collects the statements that have to come before and after it."""

    def __init__(self, step: Step, variables: Variables, placeholders: list[str]) -> None:
        """`placeholders` are the C expressions for the arguments that the trace shows as `...` or `&out`, in order."""
        self.step, self.variables, self.placeholders = step, variables, placeholders
        self.types = parameter_types(step.operation)
        if not self.types and re.search(r"(KHR|EXT|INTEL|AMD|ARM|NV|QCOM)$", step.operation):
            raise NoReproducer(f"this version of the tool does not know {step.operation}")
        self.statements_before: list[str] = []
        self.statements_after: list[str] = []

    def list_type(self, position: int, items: tuple[Any, ...]) -> str:
        """The C type of the array or structure that is the argument at `position`."""
        if (self.step.operation, position) in LIST_TYPES:
            return LIST_TYPES[self.step.operation, position]
        if self.types and "void" not in self.types[position]:
            return self.types[position].removeprefix("const ").removesuffix(" *") + "[]"
        if ref := next(refs_in(items), None):
            return "void *[]" if ref.object.kind in POINTERS else f"{self.variables.type_of(ref.object)}[]"
        return "cl_event[]" if not items or items[0] == "NULL" else "size_t[]"

    def compound_literal(self, c_type: str, contents: str) -> str:
        """A compound literal as an argument. If the step overwrites its arguments, it is zeroed after the call."""
        literal = f"{'&' * (not c_type.endswith('[]'))}({c_type}){{{contents}}}"
        if not self.step.overwrites_arguments:
            return literal
        name = self.variables.declare_static("void *", f"argument{len(self.statements_before) + 1}")
        self.statements_before.append(f"{name} = {literal};")
        self.statements_after.append(
            f"memset({name}, 0, {contents.count(',') + 1} * sizeof({c_type.removesuffix('[]')}));"
        )
        return name

    def constant(self, value: Value) -> str:
        """A value that may be an OpenCL constant: by its name if that is known, and otherwise in hexadecimal."""
        if isinstance(value, int) and value in EXTENSION_CONSTANTS:
            return self.variables.define(EXTENSION_CONSTANTS[value], f"{value:#x}")
        return f"{value:#x}" if isinstance(value, int) and value >= 0x900 else self.value(value)

    def list_expression(self, position: int, items: tuple[Any, ...]) -> str:
        """An argument that is an array or a structure, as C."""
        c_type = self.list_type(position, items)
        texts = [self.value(item) for item in items]
        if texts and isinstance(items[0], Ref) and items[0].form == "new":
            return texts[0]  # new sub-devices are consecutive elements of one array
        is_one_handle = len(items) == 1 and isinstance(items[0], Ref) and items[0].object.kind not in POINTERS
        if is_one_handle and not self.step.overwrites_arguments:
            return f"&{texts[0]}"
        if (
            items is self.step.parameters.get("host")
            and QUALCOMM_POINTER in self.step.flags
            and isinstance(items[2], Ref)
        ):
            descriptor = self.variables.name(items[2].object, "_fd", "int")
            c_type, texts = "struct qualcomm_pointer", [*map(self.constant, items[:2]), descriptor, texts[2]]
        elif c_type == "cl_image_desc":
            fields = [(field, text) for field, text in zip(IMAGE_FIELDS, texts) if text not in ("0", "NULL")]
            texts = [f".{field} ={NO_BREAK_SPACE}{text}" for field, text in fields]
        elif "propert" in c_type or c_type in ("cl_ulong[]", "intptr_t[]"):
            texts = [
                f"(intptr_t){self.value(item)}" if isinstance(item, Ref) else self.constant(item) for item in items
            ]
        return self.compound_literal(c_type, ", ".join(texts) or "0")

    def dispatch_config(self, change: tuple[Any, ...]) -> str:
        """One change to a recorded kernel, as the structure that clUpdateMutableCommandsKHR takes."""
        command, dimensions, offset, size, group, *arguments = change
        values = [argument for argument in arguments if len(argument) == 3]
        pointers = [(argument[0], 0, argument[1]) for argument in arguments if len(argument) == 2]
        fields = [f".command = {self.value(command)}", f".work_dim = {self.value(dimensions)}"]
        for name, sizes in (("global_work_offset", offset), ("global_work_size", size), ("local_work_size", group)):
            fields += [f".{name} = {self.list_expression(3, sizes)}"] if isinstance(sizes, tuple) and sizes else []
        for count, name, items in (("num_args", "arg_list", values), ("num_svm_args", "arg_svm_list", pointers)):
            text = ", ".join(f"{{{', '.join(map(self.value, item))}}}" for item in items)
            fields += [f".{count} = {len(items)}", f".{name} = (struct dispatch_arg[]){{{text}}}"] * bool(items)
        return f"&(struct dispatch_config){{{', '.join(fields)}}}"

    def flags(self, text: str) -> str:
        """Flags or a constant's name as C. The trace has CL_MEM_IMMUTABLE_EXT as a number."""
        creates_memory = self.step.operation.startswith("clCreate")
        return " | ".join(
            self.variables.define("CL_MEM_IMMUTABLE_EXT", "(1 << 6)") if creates_memory and flag == "0x40" else flag
            for flag in text.split("|")
        )

    def value(self, value: Value) -> str:
        """A value as C, where it does not matter which parameter it is for."""
        if isinstance(value, Ref):
            return self.variables.value(value)
        if isinstance(value, int):
            return integer_literal(value)
        if isinstance(value, bytes):
            return self.compound_literal(*array_for_bytes(value))
        if value == "unknown" or isinstance(value, tuple):
            raise NoReproducer("the case uses a handle or a pointer that the trace cannot name")
        if value in ("...", "&out"):
            if not self.placeholders:
                raise NoReproducer(f"{self.step.operation} has an argument that the trace does not hold")
            return self.placeholders.pop(0)
        return "&(cl_uint){0}" if value == "&point" else c_string(value[1:-1]) if value[0] == '"' else self.flags(value)

    def color(self, color: bytes) -> str:
        """A fill colour: as four floats where the image takes floats, and otherwise as its bits."""
        channel_type = image_of(self.variables.creators[self.step.parameters["target"].object]).channel_type
        values = struct.unpack("<4f", color)
        if "SIGNED" in channel_type or not all(abs(value) < 1e38 for value in values):
            return self.value(color)
        return self.compound_literal(
            "cl_float[]", ", ".join(f"{value:.9g}" for value in values).replace("-0,", "-0.0,")
        )

    def argument(self, position: int, value: Value) -> str:
        """The argument at `position` as C, with names and `sizeof` in place of numbers where possible."""
        step, operation = self.step, self.step.operation
        following = step.arguments[position + 1] if position + 1 < len(step.arguments) else None
        if isinstance(value, tuple):
            if operation == "clUpdateMutableCommandsKHR":
                return f"(const void *[]){{{', '.join(map(self.dispatch_config, value))}}}"
            return self.list_expression(position, value)
        if isinstance(value, Ref) and self.types[position : position + 1] == ["cl_ulong"]:
            return f"(size_t)({self.value(value)})"
        if isinstance(value, bytes) and len(value) == 16 and value is step.parameters.get("color") and not step.illegal:
            return self.color(value)
        if not isinstance(value, int):
            return self.value(value)
        if (operation, position) in BIT_NAMES and value:
            names = BIT_NAMES[operation, position]
            unnamed_bits = value >> len(names) << len(names)
            return " | ".join(
                [name for i, name in enumerate(names) if value >> i & 1] + [f"{unnamed_bits:#x}"] * (unnamed_bits != 0)
            )
        if operation == "clCreateSampler":
            return SAMPLER_CONSTANTS.get(value, str(value))
        if operation in ("clSetUserEventStatus", "clSetEventCallback"):
            return EVENT_STATUSES.get(value, str(value))
        if operation.startswith("clSetKernel") and position == 2 and step.illegal is None:
            if isinstance(following, Ref) and following.form == "&":
                return f"sizeof({self.variables.type_of(following.object)})"
            if isinstance(following, tuple):
                return f"{len(following)} * sizeof(void *)"
        is_query_name = "Info" in operation and (position == 1 or operation == "clGetMemAllocInfoINTEL")
        return self.constant(value) if is_query_name else self.value(value)

    def expression(self) -> str:
        """The whole call as C. For an extension's function, this also adds the definition of its type to the file."""
        operation = self.step.operation
        texts = [self.argument(position, value) for position, value in enumerate(self.step.arguments)]
        if operation in RECORDED_COMMANDS:
            self.variables.define(f"{operation}_PARAMETERS", ", ".join(self.types[2:]))
            return f"RECORD({', '.join([operation, *texts])})"
        if operation in EXTENSION_CALLS:
            result, parameters = EXTENSION_CALLS[operation]
            self.variables.definitions[f"typedef {result} {operation}_fn({parameters});".replace("* cl", "*cl")] = None
            operation = f"EXTENSION({operation})"
        return f"{operation}({', '.join(texts)})"
