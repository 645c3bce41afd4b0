"""A call of the trace as a C expression."""

from __future__ import annotations

import re
import struct
from typing import Any

from .images import image_of
from .prototypes import (
    BITS,
    EXTENSION_CONSTANTS,
    EXTENSIONS,
    IMAGE_FIELDS,
    LISTS,
    RECORDED,
    SAMPLING,
    STATUSES,
    parameter_types,
)
from .steps import POINTERS, NoProgram, Ref, Step, Value, refs_in
from .variables import Variables, c_string

QUALCOMM_POINTER = "0x20000000"  # CL_MEM_EXT_HOST_PTR_QCOM
HOLDING_SPACE = "\0"  # no line is broken here


def number_text(value: int) -> str:
    if value < 1 << 63:
        return str(value)
    below = (1 << 64) - 1 - value
    return f"{value}u" if below >> 40 else f"SIZE_MAX - {below}".removesuffix(" - 0")


def bytes_text(data: bytes) -> tuple[str, str]:
    if len(data) % 4 != 0 or not data:
        return "cl_uchar[]", ", ".join(str(byte) for byte in data or b"\0")
    words = struct.unpack(f"<{len(data) // 4}I", data)
    return "cl_uint[]", ", ".join(f"{word:#x}" if word >> 16 else str(word) for word in words)


class Call:
    def __init__(self, step: Step, variables: Variables, placeholders: list[str]) -> None:
        """`placeholders` stand for each `...` and `&out` in turn."""
        self.step, self.variables, self.placeholders = step, variables, placeholders
        self.types = parameter_types(step.verb)
        if not self.types and re.search(r"(KHR|EXT|INTEL|AMD|ARM|NV|QCOM)$", step.verb):
            raise NoProgram(f"this version of the tool does not know {step.verb}")
        self.before: list[str] = []
        self.after: list[str] = []

    def list_type(self, position: int, items: tuple[Any, ...]) -> str:
        if (self.step.verb, position) in LISTS:
            return LISTS[self.step.verb, position]
        if self.types and "void" not in self.types[position]:
            return self.types[position].removeprefix("const ").removesuffix(" *") + "[]"
        if ref := next(refs_in(items), None):
            return "void *[]" if ref.object.kind in POINTERS else f"{self.variables.type_of(ref.object)}[]"
        return "cl_event[]" if not items or items[0] == "NULL" else "size_t[]"

    def compound(self, c_type: str, contents: str) -> str:
        literal = f"{'&' * (not c_type.endswith('[]'))}({c_type}){{{contents}}}"
        if not self.step.reuses or c_type.startswith("cl_event"):
            return literal
        name = self.variables.static("void *", f"argument{len(self.before) + 1}")
        self.before.append(f"{name} = {literal};")
        self.after.append(f"memset({name}, 0, {contents.count(',') + 1} * sizeof({c_type.removesuffix('[]')}));")
        return name

    def constant(self, value: Value) -> str:
        if isinstance(value, int) and value in EXTENSION_CONSTANTS:
            return self.variables.define(EXTENSION_CONSTANTS[value], f"{value:#x}")
        return f"{value:#x}" if isinstance(value, int) and value >= 0x900 else self.value(value)

    def listed(self, position: int, items: tuple[Any, ...]) -> str:
        c_type = self.list_type(position, items)
        texts = [self.value(item) for item in items]
        if texts and isinstance(items[0], Ref) and items[0].form == "new":
            return texts[0]  # sub-devices, which lie side by side
        is_one_handle = len(items) == 1 and isinstance(items[0], Ref) and items[0].object.kind not in POINTERS
        if is_one_handle and not self.step.reuses:
            return f"&{texts[0]}"
        if items is self.step.named.get("host") and QUALCOMM_POINTER in self.step.flags and isinstance(items[2], Ref):
            descriptor = self.variables.name(items[2].object, "_fd", "int")
            c_type, texts = "struct qualcomm_pointer", [*map(self.constant, items[:2]), descriptor, texts[2]]
        elif c_type == "cl_image_desc":
            fields = [(field, text) for field, text in zip(IMAGE_FIELDS, texts) if text not in ("0", "NULL")]
            texts = [f".{field} ={HOLDING_SPACE}{text}" for field, text in fields]
        elif "propert" in c_type or c_type in ("cl_ulong[]", "intptr_t[]"):
            texts = [
                f"(intptr_t){self.value(item)}" if isinstance(item, Ref) else self.constant(item) for item in items
            ]
        return self.compound(c_type, ", ".join(texts) or "0")

    def update(self, change: tuple[Any, ...]) -> str:
        command, dimensions, offset, size, group, *arguments = change
        values = ", ".join(f"{{{', '.join(map(self.value, one))}}}" for one in arguments)
        fields = [f".command = {self.value(command)}", f".work_dim = {self.value(dimensions)}"]
        for name, sizes in (("global_work_offset", offset), ("global_work_size", size), ("local_work_size", group)):
            fields += [f".{name} = {self.listed(3, sizes)}"] if isinstance(sizes, tuple) and sizes else []
        fields += [f".num_args = {len(arguments)}", f".arg_list = (struct dispatch_arg[]){{{values}}}"] * bool(values)
        return f"&(struct dispatch_config){{{', '.join(fields)}}}"

    def flags(self, text: str) -> str:
        immutable = self.step.verb.startswith("clCreate")
        return " | ".join(
            self.variables.define("CL_MEM_IMMUTABLE_EXT", "(1 << 6)") if immutable and flag == "0x40" else flag
            for flag in text.split("|")
        )

    def value(self, value: Value) -> str:
        if isinstance(value, Ref):
            return self.variables.value(value)
        if isinstance(value, int):
            return number_text(value)
        if isinstance(value, bytes):
            return self.compound(*bytes_text(value))
        if value == "unknown" or isinstance(value, tuple):
            raise NoProgram("the case uses a handle or a pointer that the trace cannot name")
        if value in ("...", "&out"):
            if not self.placeholders:
                raise NoProgram(f"{self.step.verb} has an argument that the trace does not hold")
            return self.placeholders.pop(0)
        return "&(cl_uint){0}" if value == "&point" else c_string(value[1:-1]) if value[0] == '"' else self.flags(value)

    def color(self, color: bytes) -> str:
        channel_type = image_of(self.variables.makers[self.step.named["target"].object]).channel_type
        values = struct.unpack("<4f", color)
        if "SIGNED" in channel_type or not all(abs(value) < 1e38 for value in values):
            return self.value(color)
        return self.compound("cl_float[]", ", ".join(f"{value:.9g}" for value in values).replace("-0,", "-0.0,"))

    def argument(self, position: int, value: Value) -> str:
        step, verb = self.step, self.step.verb
        following = step.arguments[position + 1] if position + 1 < len(step.arguments) else None
        if isinstance(value, tuple):
            if verb == "clUpdateMutableCommandsKHR":
                return f"(const void *[]){{{', '.join(map(self.update, value))}}}"
            return self.listed(position, value)
        if isinstance(value, Ref) and self.types[position : position + 1] == ["cl_ulong"]:
            return f"(size_t)({self.value(value)})"
        if isinstance(value, bytes) and len(value) == 16 and value is step.named.get("color") and not step.illegal:
            return self.color(value)
        if not isinstance(value, int):
            return self.value(value)
        if (verb, position) in BITS and value:
            known = BITS[verb, position]
            rest = value >> len(known) << len(known)
            return " | ".join([name for i, name in enumerate(known) if value >> i & 1] + [f"{rest:#x}"] * (rest != 0))
        if verb == "clCreateSampler":
            return SAMPLING.get(value, str(value))
        if verb in ("clSetUserEventStatus", "clSetEventCallback"):
            return STATUSES.get(value, str(value))
        if verb.startswith("clSetKernel") and position == 2 and step.illegal is None:
            if isinstance(following, Ref) and following.form == "&":
                return f"sizeof({self.variables.type_of(following.object)})"
            if isinstance(following, tuple):
                return f"{len(following)} * sizeof(void *)"
        is_name = "Info" in verb and (position == 1 or verb == "clGetMemAllocInfoINTEL")
        return self.constant(value) if is_name else self.value(value)

    def expression(self) -> str:
        verb = self.step.verb
        texts = [self.argument(position, value) for position, value in enumerate(self.step.arguments)]
        if verb in RECORDED:
            self.variables.define(f"{verb}_PARAMETERS", ", ".join(self.types[2:]))
            return f"RECORD({', '.join([verb, *texts])})"
        if verb in EXTENSIONS:
            result, parameters = EXTENSIONS[verb]
            self.variables.definitions[f"typedef {result} {verb}_fn({parameters});".replace("* cl", "*cl")] = None
            verb = f"EXTENSION({verb})"
        return f"{verb}({', '.join(texts)})"
