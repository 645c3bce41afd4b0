"""The lines of a trace as steps, with each name bound to the object that it meant then."""

from __future__ import annotations

import re
import sys
from dataclasses import replace
from typing import Any

from ..status import BadInput
from .data import ALL_BITS, PATTERNS, Data, Run
from .prototypes import RECORDED, RESULTS, parameter_types
from .steps import Error, NoProgram, Object, Ref, Step, Value
from .trace import Line

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
CALL = re.compile(rf"(?:({NAME}) = )?(cl[A-Z][A-Za-z0-9]*)\((.*)\)")
TOKEN = re.compile(r'"[^"]*"|[{}]|[^{}, ]+')
NUMBER = re.compile(r"0x[0-9a-f]{1,16}|-?(?:0|[1-9][0-9]{0,19})")
CONSTANT = rf"CL_[A-Za-z0-9_]+|{NUMBER.pattern}"
WORD = re.compile(rf'(?:{CONSTANT})(?:\|(?:{CONSTANT}))*|NULL|\.\.\.|&error|&out|&point|".*"')
REFERENCE = re.compile(rf"(&?)({NAME}[0-9])(?:\+([0-9]{{1,20}}))?")
ERROR = re.compile(r"(?:(CL_[A-Z0-9_]+) \(|error )(-?[0-9]{1,10})\)?")
TIMER_THREAD = re.compile(r"~ @99 clSetUserEventStatus\((\w+),")
LASTING_REMARK = re.compile(r"~ (source|program\d+ =|clBuildProgram|records\d+ =)")
LARGE_BLOCK = 1 << 16
MOST_SUB_DEVICES = 1024


def error_in(text: str) -> Error:
    match = ERROR.match(text)
    return Error(match[1], int(match[2])) if match else Error(None, 1)  # the driver lacks the call


def data_in(fields: tuple[Any, ...]) -> tuple[Data, int]:
    kind, start, salt, keep, flip, compared, offset, period = fields[0], *map(int, fields[1:])
    if kind not in PATTERNS:
        raise NoProgram(f"this version of the tool does not know the pattern '{kind}'")
    data = Data(kind, start, salt, keep & ALL_BITS, flip & ALL_BITS, compared & ALL_BITS, period)
    if keep == 0 or 0 < period <= 128:
        data = Data("literal", compared=data.compared, literal=data.read(0, period or 4))
    return data, offset


class Parser:
    def __init__(self, name: str) -> None:
        self.name = name
        self.steps: list[Step] = []
        self.objects: dict[str, Object] = {}
        self.places: dict[Object, int] = {}  # of the steps that made mappings and host blocks
        self.lent: set[Object] = set()  # host blocks that an object may live in
        self.source: list[str] = []
        self.recorded: list[int] = []  # the places of the kernel commands of command buffers
        self.changes: list[tuple[Any, ...]] = []  # to those, for the next update
        self.last: dict[int, int] = {}  # the place of each thread's last step
        self.next: dict[int, dict[str, Any]] = {}  # what is said of a thread's call before it comes

    def new(self, name: str, kind: str) -> Ref:
        self.objects[name] = Object(kind)
        return Ref(self.objects[name], form="new")

    def value(self, token: str, in_call: bool) -> Value:
        if NUMBER.fullmatch(token):
            return int(token, 0)
        if token[0] + token[-1] == "<>":
            return bytes.fromhex(token[1:-1])
        if WORD.fullmatch(token) or token == "unknown" or (not in_call and re.fullmatch(r"[a-z_]+", token)):
            return sys.intern(token)
        if not (match := REFERENCE.fullmatch(token)):
            raise ValueError
        address, name, offset = match.groups()
        if address and name.startswith("event"):
            return self.new(name, "event")
        if address and name.startswith("subdevice"):
            return token
        if root := re.fullmatch(r"(device|platform)([0-9]{1,2})", name):
            self.objects.setdefault(name, Object(root[1], int(root[2])))
        form = address + "descriptor" * name.startswith("descriptor")
        named = self.objects.get(name.replace("descriptor", "dma_buf"))
        return Ref(named, int(offset or 0), form) if named else "unknown"

    def values(self, text: str, in_call: bool = True) -> tuple[Any, ...]:
        lists: list[list[Value]] = [[]]
        for token in TOKEN.findall(text):
            if token == "{" and len(lists) < 4:
                lists.append([])
            elif token == "}":
                lists[-2].append(tuple(lists.pop()))
            else:
                lists[-1].append(self.value(token, in_call))
        (arguments,) = lists
        return tuple(arguments)

    def amend(self, place: int, **changes: Any) -> None:  # noqa: ANN401
        self.steps[place] = replace(self.steps[place], **changes)

    def result(self, name: str, verb: str) -> Object:
        kind = next((kind for verbs, kind in RESULTS.items() if re.fullmatch(verbs, verb)), "unknown")
        made = self.new(name, kind).object
        if kind in ("host", "mapping"):
            self.places[made] = len(self.steps)
        return made

    def call(self, result: str | None, verb: str, text: str) -> Step:
        arguments = self.values(text)
        source: tuple[str, ...] = ()
        if verb in RECORDED and len(arguments) > len(parameter_types(verb)):
            arguments = arguments[:2] + arguments[3:]  # the properties, which only later versions have
        elif verb == "clCommandNDRangeKernelKHR":
            self.recorded.append(len(self.steps))
        elif verb == "clUpdateMutableCommandsKHR":
            arguments, self.changes = (*arguments[:3], tuple(self.changes)), []
        elif verb == "clCreateProgramWithSource":
            source, self.source = tuple(self.source), []
        elif verb == "clCreateSubDevices" and str(arguments[3]).startswith("&subdevice"):
            first = int(arguments[3].removeprefix("&subdevice"))
            numbers = range(first, first + min(arguments[2], MOST_SUB_DEVICES))
            arguments = (*arguments[:3], tuple(self.new(f"subdevice{n}", "sub_device") for n in numbers), arguments[4])
        return Step(sys.intern(verb), arguments, result=self.result(result, verb) if result else None, source=source)

    def host_block(self, name: str, arguments: tuple[Any, ...]) -> Step | None:
        """A large block takes the place of an equal one of its name, as in the run, or many would fill the memory."""
        before = self.objects.get(name)
        is_equal = before in self.places and self.steps[self.places[before]].arguments == arguments
        if is_equal and before not in self.lent and arguments[0] >= LARGE_BLOCK:
            return None
        return Step("host", arguments, result=self.result(name, "host"))

    def host_step(self, word: str, rest: str, thread: int) -> Step | None:
        if word in ("host", "dma_buf", "address"):
            name, _, rest = rest.partition(" ")
            arguments = self.values(rest, False)
            if word == "host":
                return self.host_block(name, arguments)
            if word == "address":
                query = self.steps[self.last[thread]].arguments
                arguments = (query[0], query[2], *arguments)
            return Step(word, arguments, result=self.result(name, word))
        if word == "ended_with":
            return Step("succeeded", self.steps[self.last[thread]].arguments[:1], returned=error_in(rest))
        arguments = self.values(rest, False)
        if word in ("store", "compare"):
            return Step(sys.intern(word), arguments[:2], runs=(Run(0, int(arguments[1]), *data_in(arguments[2:])),))
        if word == "open":
            return Step("clSetUserEventStatus", (arguments[0], 0))
        if word == "pitches" and isinstance(arguments[0], Ref):
            self.amend(self.places[arguments[0].object], pitches=(int(arguments[1]), int(arguments[2])))
        return Step(word, arguments)

    def change(self, word: str, arguments: tuple[Any, ...]) -> None:
        if word == "change_argument":
            self.changes[-1] += (arguments,)
            return
        place = self.recorded[arguments[0]]
        if not isinstance(self.steps[place].arguments[-1], Ref):
            self.amend(place, arguments=(*self.steps[place].arguments[:-1], Ref(Object("command"), form="new")))
        self.changes.append((Ref(self.steps[place].arguments[-1].object), *arguments[1:]))

    def remark(self, word: str, rest: str, thread: int) -> bool:
        """Takes a line that only says more of the step before or after it."""
        if word == "source":
            self.source.append(rest.replace("\\x09", "\t"))
        elif word == "returned":
            self.amend(self.last[thread], returned=error_in(rest))
        elif word == "differs":
            self.amend(self.last[thread], fails=True)
        elif word == "answer":
            value, *ignoring = self.values(rest, False)
            self.amend(self.last[thread], answer=(value, int(ignoring[1]) if ignoring else 0))
        elif word == "made":
            step = self.steps[self.last[thread]]
            self.steps[self.last[thread]] = step.with_argument(step.arguments.index("&point"), self.new(rest, "point"))
        elif word == "illegal":
            allowances = tuple(re.findall(r"\bor_\w+", rest))
            self.next.setdefault(thread, {}).update(illegal=error_in(rest), allowances=allowances)
        elif word == "reuse":
            self.next.setdefault(thread, {}).update(reuses=True)
        elif word in ("change", "change_argument"):
            self.change(word, self.values(rest.strip("()")))
        else:
            return False
        return True

    def line(self, number: int, text: str) -> None:
        if (timer := TIMER_THREAD.match(text)) and timer[1] in self.objects:
            self.steps.append(Step("blocked", (Ref(self.objects[timer[1]]),), number))
        if text.startswith("~ ") and not LASTING_REMARK.match(text):
            return
        text, thread = text.removeprefix("~ "), 0
        if match := re.match(r"@(\d{1,4}) ", text):
            thread, text = int(match[1]), text[match.end() :]
        word, _, rest = text.partition(" ")
        step: Step | None
        # The lookup of a function comes between a call and what is said of it before.
        if word.startswith("clGetExtensionFunctionAddress") or self.remark(word, rest, thread):
            return
        if match := CALL.fullmatch(text):
            step = replace(self.call(match[1], match[2], match[3]), **self.next.pop(thread, {}))
        elif re.fullmatch(r"[a-z_]+", word):
            step = self.host_step(word, rest, thread)
        else:
            raise ValueError
        if step:
            if (step.result and "CL_MEM_COPY_HOST_PTR" not in step.flags) or step.verb == "pages":
                self.lent.update(step.of_kind("host"))
            self.last[thread] = len(self.steps)
            self.steps.append(replace(step, line=number, thread=thread))

    def read(self, lines: list[Line]) -> list[Step]:
        """The steps of one case. Its names may be those of what earlier calls of this method have read."""
        self.steps, self.places, self.recorded, self.last = [], {}, [], {}
        for number, text in lines:
            try:
                self.line(number, text)
            except (ValueError, LookupError, TypeError):
                raise BadInput(f"'{self.name}' is damaged at line {number}: {text[:80]!r}") from None
        return self.steps
