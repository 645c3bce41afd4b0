"""A case as steps: calls and what the host does, with each name bound to the object that it meant then."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ..status import BadInput
from .trace import Failure, Line

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
CALL = re.compile(rf"(?:({NAME}) = )?(cl[A-Z][A-Za-z0-9]*)\((.*)\)")
TOKEN = re.compile(r'"[^"]*"|[{}]|[^{}, ]+')
CONSTANT = r"CL_[A-Za-z0-9_]+|0x[0-9a-f]{1,16}|-?(?:0|[1-9][0-9]{0,19})"
LITERAL = re.compile(rf"(?:{CONSTANT})(?:\|(?:{CONSTANT}))*|NULL|\.\.\.|&error|&out|unknown|<(?:[0-9a-f]{{2}})*>")
REFERENCE = re.compile(rf"(&?)({NAME}[0-9])(?:\+([0-9]{{1,20}}))?")
ERROR = re.compile(r"(?:(CL_[A-Z0-9_]+) \(|error )(-?[0-9]{1,10})\)?")
GATE_THREAD = 99


class Cannot(Exception):
    """The trace is sound, but makes no program."""


@dataclass(eq=False)
class Thing:
    """An OpenCL object, or memory behind a pointer."""

    name: str
    maker: Step | None = field(default=None, repr=False)

    @property
    def kind(self) -> str:
        return self.name.rstrip("0123456789")

    @property
    def number(self) -> int:
        return int(self.name[len(self.kind) :])

    @property
    def size(self) -> int:
        """Of a host block or a dma-buf."""
        return self.maker.arguments[0].number if self.maker else 0

    @property
    def made_by(self) -> str:
        return self.maker.verb if self.maker else ""


@dataclass
class Argument:
    text: str
    thing: Thing | None = None
    offset: int = 0
    items: list[Argument] | None = None

    @property
    def number(self) -> int:
        return int(self.text, 0)

    def flat(self) -> Iterator[Argument]:
        yield self
        for item in self.items or []:
            yield from item.flat()


@dataclass(frozen=True)
class Error:
    name: str | None
    value: int


@dataclass(eq=False)
class Step:
    verb: str  # a call's name, or the first word of a host's line
    arguments: list[Argument] = field(default_factory=list)
    thread: int = 0
    result: Thing | None = None
    outputs: list[Thing] = field(default_factory=list)  # an event, a sync point, sub-devices
    returned: Error | None = None
    illegal: Error | None = None  # what the call must return
    allowances: list[str] = field(default_factory=list)
    reuses: bool = False  # its arrays are zeroed once it returns
    differs: bool = False
    source: list[str] = field(default_factory=list, repr=False)
    builds: list[Step] = field(default_factory=list, repr=False)

    @property
    def is_call(self) -> bool:
        return self.verb[2:3].isupper()

    @cached_property
    def things(self) -> list[Thing]:
        """Those that it uses, in the order of its arguments."""
        found = (part.thing for argument in self.arguments for part in argument.flat())
        return [thing for thing in found if thing and thing.maker is not self]

    @property
    def made(self) -> list[Thing]:
        return ([self.result] if self.result else []) + self.outputs

    def has(self, flag: str) -> bool:
        return any(flag in argument.text.split("|") for argument in self.arguments)


def error_in(text: str) -> Error:
    match = ERROR.match(text)
    return Error(match[1], int(match[2])) if match else Error(None, 1)  # the driver lacks the call


class Parser:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.names: dict[str, Thing] = {}
        self.source: list[str] = []
        self.recorded: list[Step] = []  # the kernel commands of command buffers
        self.changes: list[list[Argument]] = []  # to those, for the next update
        self.last: dict[int, Step] = {}
        self.next: dict[int, Step] = {}  # gathers what is said of a thread's call before it comes

    def make(self, name: str, maker: Step) -> Thing:
        if not re.fullmatch(rf"{NAME}[0-9]", name):
            raise ValueError
        self.names[name] = Thing(name, maker)
        return self.names[name]

    def argument(self, token: str, step: Step) -> Argument:
        if LITERAL.fullmatch(token) or token[0] == token[-1] == '"' or token == "&point":
            return Argument(token)
        if not (match := REFERENCE.fullmatch(token)):
            if step.is_call or not re.fullmatch(r"[a-z_]+", token):
                raise ValueError
            return Argument(token)
        name = match[2].replace("descriptor", "dma_buf")
        if match[1] and re.fullmatch(r"(event|subdevice)\d+", name):
            count = step.arguments[-1].number if name.startswith("subdevice") else 1
            first = Thing(name)
            step.outputs = [self.make(f"{first.kind}{first.number + i}", step) for i in range(min(count, 1024))]
        elif re.fullmatch(r"(device|platform)\d{1,2}", name):
            self.names.setdefault(name, Thing(name))
        return Argument(token, self.names[name], int(match[3] or 0)) if name in self.names else Argument("unknown")

    def read_arguments(self, text: str, step: Step) -> None:
        lists = [step.arguments]
        for token in TOKEN.findall(text):
            if token == "{":
                lists.append([])
                lists[-2].append(Argument("{}", items=lists[-1]))
            elif token == "}" and len(lists) > 1:
                lists.pop()
            else:
                lists[-1].append(self.argument(token, step))
        if len(lists) != 1:
            raise ValueError

    def call(self, match: re.Match[str], step: Step) -> None:
        step.verb = match[2]
        self.read_arguments(match[3], step)
        step.result = self.make(match[1], step) if match[1] else None
        if step.verb == "clCommandNDRangeKernelKHR":
            self.recorded.append(step)
        if step.verb == "clUpdateMutableCommandsKHR":
            step.arguments[3] = Argument("{}", items=[Argument("{}", items=change) for change in self.changes])
            self.changes = []
        if step.verb == "clCreateProgramWithSource":
            step.source, self.source = self.source, []
        if step.verb == "clBuildProgram" and step.things and step.things[0].maker:
            step.things[0].maker.builds.append(step)

    def host_line(self, word: str, rest: str, step: Step) -> None:
        step.verb = word
        if word == "address":
            query = self.last[0].arguments
            step.arguments = [query[0], query[2]]
        if word in ("host", "dma_buf", "address"):
            name, _, rest = rest.partition(" ")
            step.result = self.make(name, step)
        self.read_arguments("" if word == "ended_with" else rest, step)

    def change(self, word: str, text: str) -> None:
        self.read_arguments(text.strip("()"), step := Step("clUpdateMutableCommandsKHR"))
        if word == "change_argument":
            self.changes[-1].append(Argument("{}", items=step.arguments))
            return
        name, recorded = f"command{step.arguments[0].number}", self.recorded[step.arguments[0].number]
        if name not in self.names:
            recorded.outputs.append(self.make(name, recorded))
        self.changes.append([Argument(name, self.names[name]), *step.arguments[1:]])

    def remark(self, word: str, rest: str, thread: int) -> bool:
        """Takes a line that only says more of the step before or after it."""
        if word == "source":
            self.source.append(re.sub(r"\\x09", "\t", rest))
        elif word == "returned" and thread in self.last:
            self.last[thread].returned = error_in(rest)
        elif word == "differs":
            self.last[thread].differs = True
        elif word == "made":
            self.last[thread].outputs.append(self.make(rest, self.last[thread]))
        elif word == "illegal":
            coming = self.next.setdefault(thread, Step(""))
            coming.illegal, coming.allowances = error_in(rest), re.findall(r"\bor_\w+", rest)
        elif word in ("change", "change_argument"):
            self.change(word, rest)
        elif word == "reuse":
            self.next.setdefault(thread, Step("")).reuses = True
        else:
            return False
        return True

    def line(self, text: str) -> None:
        if text.startswith(f"~ @{GATE_THREAD} clSetUserEventStatus"):
            self.steps.append(Step("blocked"))
        if text.startswith("~ ") and not re.match(r"~ (source|program\d+ =|clBuildProgram|records\d+ =)", text):
            return
        text = text.removeprefix("~ ")
        thread = 0
        if match := re.match(r"@(\d{1,4}) ", text):
            thread, text = int(match[1]), text[match.end() :]
        word, _, rest = text.partition(" ")
        if self.remark(word, rest, thread):
            return
        if match := CALL.fullmatch(text):
            step = self.next.pop(thread, None) or Step("")
            self.call(match, step)
        elif re.fullmatch(r"[a-z_]+", word):
            self.host_line(word, rest, step := Step(""))
        else:
            raise ValueError
        step.thread = thread
        self.last[thread] = step
        self.steps.append(step)

    def read(self, lines: list[Line], name: str) -> list[Step]:
        self.steps = []
        for number, text in lines:
            try:
                self.line(text)
            except (ValueError, LookupError):
                raise BadInput(f"'{name}' is damaged at line {number}: {text[:80]!r}") from None
        return self.steps


def steps_of(failure: Failure, name: str) -> list[Step]:
    """The steps of the case, after those of earlier cases that made what it uses."""
    parser = Parser()
    earlier = parser.read(failure.earlier, name)
    own = parser.read(failure.lines, name)
    used = {thing.maker for step in own for thing in step.things}
    for step in reversed(earlier):
        # An FPGA's image is loaded as a program that nothing names again.
        if step in used or step.verb == "clCreateProgramWithBinary":
            used.update([step, *step.builds], (thing.maker for thing in step.things))
    return [step for step in earlier if step in used] + own
