"""A call of the trace as C."""

from __future__ import annotations

import re
import struct

from . import prototypes
from .names import Names, c_string
from .prototypes import (
    BITS,
    EXTENSION_CONSTANTS,
    EXTENSIONS,
    IMAGE_FIELDS,
    LISTS,
    RECORDED,
    SAMPLING,
    STATUSES,
    type_of,
)
from .steps import Argument, Cannot, Step, Thing

CALLBACKS = {
    "clSetMemObjectDestructorCallback": "on_destruction",
    "clSetEventCallback": "on_event",
    "clEnqueueSVMFree": "on_free",
}


def number(text: str) -> str:
    value = int(text)
    if value < 1 << 63:
        return text
    below = (1 << 64) - 1 - value
    return f"{text}u" if below >> 40 else f"SIZE_MAX - {below}".removesuffix(" - 0")


def bytes_of(text: str) -> tuple[str, str]:
    data = bytes.fromhex(text[1:-1]) or b"\0"
    if len(data) % 4 != 0:
        return "cl_uchar[]", ", ".join(f"{byte:#04x}" for byte in data)
    words = struct.unpack(f"<{len(data) // 4}I", data)
    return "cl_uint[]", ", ".join(f"{word:#x}" if word >> 16 else str(word) for word in words)


class Call:
    def __init__(self, step: Step, names: Names) -> None:
        self.step, self.names = step, names
        self.parameters = prototypes.parameters_of(step.verb)
        self.arguments = step.arguments[:]
        if step.verb in RECORDED and len(self.arguments) > len(self.parameters):
            del self.arguments[2]
        self.before: list[str] = []
        self.after: list[str] = []
        self.fillers: list[str] = []  # for each `...` and `&out` in turn

    def list_type(self, position: int, items: list[Argument]) -> str:
        if (self.step.verb, position) in LISTS:
            return LISTS[self.step.verb, position]
        if self.parameters and "void" not in self.parameters[position]:
            return self.parameters[position].removeprefix("const ").removesuffix(" *") + "[]"
        if things := [item.thing for item in items if item.thing]:
            return type_of(things[0]).replace("unsigned char *", "void *") + "[]"
        return "cl_event[]" if not items or items[0].text == "NULL" else "size_t[]"

    def compound(self, c_type: str, contents: str) -> str:
        address = "" if c_type.endswith("[]") else "&"
        if not self.step.reuses or c_type.startswith("cl_event"):
            return f"{address}({c_type}){{{contents}}}"
        name = self.names.declare("void *", f"lent{len(self.before) + 1}")
        self.before.append(f"{name} = {address}({c_type}){{{contents}}};")
        self.after.append(f"memset({name}, 0, {contents.count(',') + 1} * sizeof({c_type.removesuffix('[]')}));")
        return name

    def listed(self, position: int, items: list[Argument]) -> str:
        c_type = self.list_type(position, items)
        texts = [self.value(item) for item in items]
        if c_type == "cl_image_desc":
            texts = [f".{field} =\0{text}" for field, text in zip(IMAGE_FIELDS, texts) if text not in ("0", "NULL")]
        elif "properties" in c_type or c_type in ("cl_ulong[]", "intptr_t[]"):
            texts = [f"(intptr_t){text}" if item.thing else self.constant(text) for item, text in zip(items, texts)]
        return self.compound(c_type, ", ".join(texts) or "0")

    def update(self, change: list[Argument]) -> str:
        command, dimensions, offset, size, group, *arguments = change
        values = ", ".join(f"{{{', '.join(map(self.value, one.items or []))}}}" for one in arguments)
        fields = [f".command = {self.value(command)}", f".work_dim = {dimensions.text}"]
        for name, sizes in (("global_work_offset", offset), ("global_work_size", size), ("local_work_size", group)):
            fields += [f".{name} = {self.listed(3, sizes.items)}"] if sizes.items else []
        fields += [f".num_args = {len(arguments)}", f".arg_list = (struct dispatch_arg[]){{{values}}}"] * bool(values)
        return f"&(struct dispatch_config){{{', '.join(fields)}}}"

    def constant(self, text: str) -> str:
        return self.names.define(EXTENSION_CONSTANTS[text], text) if text in EXTENSION_CONSTANTS else text

    def value(self, argument: Argument) -> str:
        text = argument.text
        if argument.thing or text == "unknown":
            return self.names.value(argument)
        if text == "&point":
            points = [thing for thing in self.step.outputs if thing.kind == "point"]
            return f"&{self.names.of(points[0])}" if points else "&(cl_uint){0}"
        if text in ("...", "&out"):
            if not self.fillers:
                raise Cannot(f"{self.step.verb} has an argument that the trace does not hold")
            return self.fillers.pop(0)
        if text.startswith("<"):
            return self.compound(*bytes_of(text))
        if text.startswith('"'):
            return c_string(text[1:-1])
        if "0x40" in text.split("|") and self.step.verb.startswith("clCreate"):
            text = re.sub(r"\b0x40\b", self.names.define("CL_MEM_IMMUTABLE_EXT", "(1 << 6)"), text)
        return number(text) if text.isdigit() else text.replace("|", " | ")

    def argument(self, position: int, argument: Argument) -> str:
        verb, text = self.step.verb, argument.text
        following = self.arguments[position + 1 : position + 2]
        if verb == "clUpdateMutableCommandsKHR" and position == 3:
            return (
                f"(const void *[]){{{', '.join(self.update(change.items or []) for change in argument.items or [])}}}"
            )
        if argument.thing and self.parameters[position : position + 1] == ["cl_ulong"]:
            return f"(size_t)({self.value(argument)})"
        if argument.items is not None:
            return self.listed(position, argument.items)
        if (verb, position) in BITS and (bits := argument.number):
            known = BITS[verb, position]
            rest = bits >> len(known) << len(known)
            return " | ".join([name for i, name in enumerate(known) if bits >> i & 1] + [f"{rest:#x}"] * (rest != 0))
        if verb == "clCreateSampler" and text in SAMPLING:
            return SAMPLING[text]
        if verb in ("clSetUserEventStatus", "clSetEventCallback") and position == 1:
            return STATUSES.get(text, text)
        if verb.startswith("clSetKernel") and position == 2 and following and self.step.illegal is None:
            if following[0].thing and following[0].text.startswith("&"):
                return f"sizeof({type_of(following[0].thing)})"
            if following[0].items:
                return f"{len(following[0].items)} * sizeof(void *)"
        return self.constant(text) if "Info" in verb and text.startswith("0x") else self.value(argument)

    def callback(self, subject: Thing) -> None:
        names, calls = self.names, self.names.calls(subject)
        self.fillers = [CALLBACKS[self.step.verb], f"&{calls}"]
        self.arguments[[argument.text for argument in self.arguments].index("...") + 1] = Argument("...")
        names.callbacks_set[subject] += 1
        if names.callbacks_set[subject] == 1:
            self.before.append(f"{calls} = 0;")
        if names.callbacks[subject] > 1:
            self.fillers = ["append_digit", f"&(struct digit){{&{calls}, {names.callbacks_set[subject]}}}"]

    def fill_in(self) -> None:
        """Supplies the callbacks and the room for results."""
        step = self.step
        if step.verb in CALLBACKS and step.has("..."):
            self.callback([thing for thing in step.things if thing.kind != "queue"][0])
        elif step.verb == "clEnqueueMapImage" and step.result:
            self.fillers = [f"&{self.names.of(step.result, suffix, 'size_t')}" for suffix in ("_row", "_slice")]
            image = step.things[1].maker if step.things[1:] else None
            layers = image and any(part.text.endswith("1D_ARRAY") for one in image.arguments for part in one.flat())
            if layers:
                self.after.append(f"{self.fillers[0][1:]} = {self.fillers[1][1:]}; /* its layers are its rows */")
        elif step.verb == "clCreateSubDevices":
            self.fillers = ["&(cl_uint){0}"]
        elif step.verb == "clCommandNDRangeKernelKHR":
            commands = [thing for thing in step.outputs if thing.kind == "command"]
            self.fillers = [f"&{self.names.of(commands[0])}" if commands else "&(void *){0}"]
        elif step.verb == "clUpdateMutableCommandsKHR":
            self.fillers = [f"(cl_uint[{step.arguments[1].number}]){{0}}"]

    def expression(self) -> str:
        self.fill_in()
        verb = self.step.verb
        texts = [self.argument(position, argument) for position, argument in enumerate(self.arguments)]
        if verb in RECORDED:
            self.names.define(f"{verb}_PARAMETERS", ", ".join(self.parameters[2:]))
            return f"RECORD({', '.join([verb, *texts])})"
        if verb in EXTENSIONS:
            result, parameters = EXTENSIONS[verb]
            self.names.definitions[f"typedef {result} {verb}_fn({parameters});".replace("* cl", "*cl")] = None
            verb = f"EXTENSION({verb})"
        made = f"{self.names.of(self.step.result)} = " if self.step.result else ""
        return f"{made}{verb}({', '.join(texts)})"

    def statements(self, is_culprit: bool) -> list[str]:
        step = self.step
        call = self.expression()
        checks = []
        if step.illegal:
            allowed = [f"error == {self.names.error(step.illegal)}"]
            allowed += ["out_of_memory(error)"] * ("or_out_of_memory" in step.allowances)
            allowed += ["error == CL_SUCCESS"] * ("or_success" in step.allowances)
            made = f"{call};" if step.result else f"error = {call};"
            checks.append(f"EXPECT_ERROR({' || '.join(allowed)});")
        elif step.verb == "clSVMAlloc":
            made = f"CHECK(({call}) ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE);"
        else:
            made = f"{call};" if step.verb == "clSVMFree" else f"{'MAKE' if step.result else 'CHECK'}({call});"
        if is_culprit and "results" in self.names.features:
            wanted = "==" if step.illegal else "!="
            checks += [f"EXPECT({self.names.of(thing)} {wanted} NULL);" for thing in step.made if thing.kind != "point"]
        if "hang" in self.names.features and not made.startswith(("CHECK", "MAKE")):
            self.before.append("alarm(PATIENCE);")
        return [*self.before, made, *checks, *self.after]
