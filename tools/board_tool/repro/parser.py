"""Turns the lines of a trace into steps. A trace reuses names, so each is bound to the object that it means there."""

from __future__ import annotations

import re
import sys
from dataclasses import replace
from typing import Any

from ..status import BadInput
from .data import ALL_BITS, PATTERNS, Data, Segment
from .prototypes import RECORDED_COMMANDS, RESULT_KINDS, parameter_types
from .steps import Error, NoReproducer, Object, Ref, Step, Value
from .trace import Line

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
CALL = re.compile(rf"(?:({NAME}) = )?(cl[A-Z][A-Za-z0-9]*)\((.*)\)")
TOKEN = re.compile(r'"[^"]*"|[{}]|[^{}, ]+')
NUMBER = re.compile(r"0x[0-9a-f]{1,16}|-?(?:0|[1-9][0-9]{0,19})")
CONSTANT = rf"CL_[A-Za-z0-9_]+|{NUMBER.pattern}"
KEPT_AS_TEXT = re.compile(rf'(?:{CONSTANT})(?:\|(?:{CONSTANT}))*|NULL|\.\.\.|&error|&out|&point|".*"')
REFERENCE = re.compile(rf"(&?)({NAME}[0-9])(?:\+([0-9]{{1,20}}))?")
ERROR = re.compile(r"(?:(CL_[A-Z0-9_]+) \(|error )(-?[0-9]{1,10})\)?")
# The test's watchdog thread set a user event, because a call was blocked behind it.
WATCHDOG_LINE = re.compile(r"~ @99 clSetUserEventStatus\((\w+),")
# Other lines that start with `~` are no part of the case, but the case may use what these set up.
SHARED_SETUP_LINE = re.compile(r"~ (source|program\d+ =|clBuildProgram|records\d+ =)")
LARGE_BLOCK = 1 << 16
MOST_SUB_DEVICES = 1024


def parse_error(text: str) -> Error:
    match = ERROR.match(text)
    return Error(match[1], int(match[2])) if match else Error(None, 1)  # no code: the driver lacks the function


def parse_data(fields: tuple[Any, ...]) -> tuple[Data, int]:
    """The data and its offset, from the fields that docs/architecture.md calls DATA."""
    kind, start, salt, keep, flip, compared, offset, period = fields[0], *map(int, fields[1:])
    if kind not in PATTERNS:
        raise NoReproducer(f"this version of the tool does not know the pattern '{kind}'")
    data = Data(kind, start, salt, keep & ALL_BITS, flip & ALL_BITS, compared & ALL_BITS, period)
    if keep == 0 or 0 < period <= 128:
        data = Data("literal", compared=data.compared, literal=data.read(0, period or 4))
    return data, offset


class Parser:
    def __init__(self, name: str) -> None:
        self.name = name
        self.steps: list[Step] = []
        self.objects: dict[str, Object] = {}
        self.creation_index: dict[Object, int] = {}  # for a mapping or a host block, the index of its step
        self.backing_blocks: set[Object] = set()  # host blocks that may be the storage of a memory object
        self.source: list[str] = []
        self.recorded_kernels: list[int] = []  # the indexes of the steps that record kernels into command buffers
        self.pending_changes: list[tuple[Any, ...]] = []  # what the next clUpdateMutableCommandsKHR changes
        self.last_index: dict[int, int] = {}  # by thread, the index of its last step
        self.next_call_fields: dict[int, dict[str, Any]] = {}  # by thread, fields for the step of its next call

    def new_object(self, name: str, kind: str) -> Ref:
        self.objects[name] = Object(kind)
        return Ref(self.objects[name], form="new")

    def parse_value(self, token: str, in_call: bool) -> Value:
        if NUMBER.fullmatch(token):
            return int(token, 0)
        if token[0] + token[-1] == "<>":
            return bytes.fromhex(token[1:-1])
        if KEPT_AS_TEXT.fullmatch(token) or token == "unknown" or (not in_call and re.fullmatch(r"[a-z_]+", token)):
            return sys.intern(token)
        if not (match := REFERENCE.fullmatch(token)):
            raise ValueError
        ampersand, name, offset = match.groups()
        if ampersand and name.startswith("event"):
            return self.new_object(name, "event")
        if ampersand and name.startswith("subdevice"):
            return token
        if root := re.fullmatch(r"(device|platform)([0-9]{1,2})", name):
            self.objects.setdefault(name, Object(root[1], int(root[2])))
        form = ampersand + "descriptor" * name.startswith("descriptor")
        known = self.objects.get(name.replace("descriptor", "dma_buf"))
        return Ref(known, int(offset or 0), form) if known else "unknown"

    def parse_values(self, text: str, in_call: bool = True) -> tuple[Any, ...]:
        """The arguments in a text. Each list in braces becomes a tuple."""
        open_lists: list[list[Value]] = [[]]
        for token in TOKEN.findall(text):
            if token == "{" and len(open_lists) < 4:
                open_lists.append([])
            elif token == "}":
                open_lists[-2].append(tuple(open_lists.pop()))
            else:
                open_lists[-1].append(self.parse_value(token, in_call))
        (arguments,) = open_lists
        return tuple(arguments)

    def change_step(self, index: int, **changes: Any) -> None:  # noqa: ANN401
        self.steps[index] = replace(self.steps[index], **changes)

    def new_result(self, name: str, operation: str) -> Object:
        kind = next((kind for pattern, kind in RESULT_KINDS.items() if re.fullmatch(pattern, operation)), "unknown")
        created = self.new_object(name, kind).object
        if kind in ("host", "mapping"):
            self.creation_index[created] = len(self.steps)
        return created

    def parse_call(self, result: str | None, operation: str, text: str) -> Step:
        arguments = self.parse_values(text)
        source: tuple[str, ...] = ()
        if operation in RECORDED_COMMANDS and len(arguments) > len(parameter_types(operation)):
            # Drops the properties, which early versions of the extension lack.
            arguments = arguments[:2] + arguments[3:]
        elif operation == "clCommandNDRangeKernelKHR":
            self.recorded_kernels.append(len(self.steps))
        elif operation == "clUpdateMutableCommandsKHR":
            arguments, self.pending_changes = (*arguments[:3], tuple(self.pending_changes)), []
        elif operation == "clCreateProgramWithSource":
            source, self.source = tuple(self.source), []
        elif operation == "clCreateSubDevices" and str(arguments[3]).startswith("&subdevice"):
            first = int(arguments[3].removeprefix("&subdevice"))
            numbers = range(first, first + min(arguments[2], MOST_SUB_DEVICES))
            sub_devices = tuple(self.new_object(f"subdevice{number}", "sub_device") for number in numbers)
            arguments = (*arguments[:3], sub_devices, arguments[4])
        created = self.new_result(result, operation) if result else None
        return Step(sys.intern(operation), arguments, result=created, source=source)

    def parse_host_block(self, name: str, arguments: tuple[Any, ...]) -> Step | None:
        """The step that allocates a block of host memory, or None if an earlier block serves.

        A large block is reused if it has the same name, size and alignment, as it was in the traced run. Otherwise a
        reproducer with many of them would run out of memory.
        """
        previous = self.objects.get(name)
        is_equal = previous in self.creation_index and self.steps[self.creation_index[previous]].arguments == arguments
        if is_equal and previous not in self.backing_blocks and arguments[0] >= LARGE_BLOCK:
            return None
        return Step("host", arguments, result=self.new_result(name, "host"))

    def parse_host_step(self, word: str, rest: str, thread: int) -> Step | None:
        """The step for a line that is no OpenCL call."""
        if word in ("host", "dma_buf", "address"):
            name, _, rest = rest.partition(" ")
            arguments = self.parse_values(rest, False)
            if word == "host":
                return self.parse_host_block(name, arguments)
            if word == "address":
                query = self.steps[self.last_index[thread]].arguments
                arguments = (query[0], query[2], *arguments)
            return Step(word, arguments, result=self.new_result(name, word))
        if word == "ended_with":
            return Step("succeeded", self.steps[self.last_index[thread]].arguments[:1], returned=parse_error(rest))
        arguments = self.parse_values(rest, False)
        if word in ("store", "compare"):
            segment = Segment(0, int(arguments[1]), *parse_data(arguments[2:]))
            return Step(sys.intern(word), arguments[:2], segments=(segment,))
        if word == "open":
            return Step("clSetUserEventStatus", (arguments[0], 0))
        if word == "pitches" and isinstance(arguments[0], Ref):
            self.change_step(self.creation_index[arguments[0].object], pitches=(int(arguments[1]), int(arguments[2])))
        return Step(word, arguments)

    def parse_change(self, word: str, arguments: tuple[Any, ...]) -> None:
        """Takes a line that starts with `change`, which describes an update of a recorded kernel."""
        if word != "change":
            self.pending_changes[-1] += (arguments,)
            return
        index = self.recorded_kernels[arguments[0]]
        if not isinstance(self.steps[index].arguments[-1], Ref):
            self.change_step(index, arguments=(*self.steps[index].arguments[:-1], Ref(Object("command"), form="new")))
        self.pending_changes.append((Ref(self.steps[index].arguments[-1].object), *arguments[1:]))

    def parse_annotation(self, word: str, rest: str, thread: int) -> bool:
        """Takes a line that is no step, but says more about the step before or after it. False for any other line."""
        if word == "source":
            self.source.append(rest.replace("\\x09", "\t"))
        elif word == "returned":
            self.change_step(self.last_index[thread], returned=parse_error(rest))
        elif word == "differs":
            self.change_step(self.last_index[thread], fails=True)
        elif word == "answer":
            value, *ignored = self.parse_values(rest, False)
            self.change_step(self.last_index[thread], answer=(value, int(ignored[1]) if ignored else 0))
        elif word == "made":
            step = self.steps[self.last_index[thread]]
            self.steps[self.last_index[thread]] = step.with_argument(
                step.arguments.index("&point"), self.new_object(rest, "point")
            )
        elif word == "illegal":
            also_allowed = tuple(re.findall(r"\bor_\w+", rest))
            self.next_call_fields.setdefault(thread, {}).update(illegal=parse_error(rest), also_allowed=also_allowed)
        elif word == "reuse":
            self.next_call_fields.setdefault(thread, {}).update(overwrites_arguments=True)
        elif word in ("change", "change_argument", "change_pointer"):
            self.parse_change(word, self.parse_values(rest.strip("()")))
        else:
            return False
        return True

    def parse_line(self, number: int, text: str) -> None:
        if (watchdog := WATCHDOG_LINE.match(text)) and watchdog[1] in self.objects:
            self.steps.append(Step("blocked", (Ref(self.objects[watchdog[1]]),), number))
        if text.startswith("~ ") and not SHARED_SETUP_LINE.match(text):
            return
        text, thread = text.removeprefix("~ "), 0
        if match := re.match(r"@(\d{1,4}) ", text):
            thread, text = int(match[1]), text[match.end() :]
        word, _, rest = text.partition(" ")
        step: Step | None
        # The lookup of an extension's function is no step, since it would take the annotations that are meant for the
        # next call.
        if word.startswith("clGetExtensionFunctionAddress") or self.parse_annotation(word, rest, thread):
            return
        if match := CALL.fullmatch(text):
            step = replace(self.parse_call(match[1], match[2], match[3]), **self.next_call_fields.pop(thread, {}))
        elif re.fullmatch(r"[a-z_]+", word):
            step = self.parse_host_step(word, rest, thread)
        else:
            raise ValueError
        if step:
            if (step.result and "CL_MEM_COPY_HOST_PTR" not in step.flags) or step.operation == "pages":
                self.backing_blocks.update(step.used_of_kind("host"))
            self.last_index[thread] = len(self.steps)
            self.steps.append(replace(step, line=number, thread=thread))

    def read(self, lines: list[Line]) -> list[Step]:
        """The steps of one case. They may use objects from the lines that earlier calls of this method have read."""
        self.steps, self.creation_index, self.recorded_kernels, self.last_index = [], {}, [], {}
        for number, text in lines:
            try:
                self.parse_line(number, text)
            except (ValueError, LookupError, TypeError):
                raise BadInput(f"'{self.name}' is damaged at line {number}: {text[:80]!r}") from None
        return self.steps
