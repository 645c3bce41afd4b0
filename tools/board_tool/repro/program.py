"""The C file: the comment at its top, the helpers that it uses, and its functions."""

from __future__ import annotations

import re
import textwrap
from functools import cache
from pathlib import Path

from ..rules import explain
from .calls import HOLDING_SPACE
from .copy_kernels import with_kernels_written_out
from .data import C_TYPES, PATTERNS
from .definitions import Definition, definitions_in, needed_definitions, words_in
from .failing import OUT_OF_MEMORY, Program, with_needs
from .host_memory import element_of
from .loops import rolled
from .order import last_releases, last_waits, with_timers
from .statements import MARK, Statements
from .steps import Step
from .trace import Failure
from .variables import Variables, c_string

WIDTH = 120
CONDITIONAL = re.compile(r"(.*) /\* (if|unless) ([\w ]+) \*/")
# Each header that is not always there, with the words that need it.
HEADERS = {
    "fcntl.h": {"O_RDONLY"},
    "linux/dma-buf.h": {"DMA_BUF_IOCTL_SYNC"},
    "linux/dma-heap.h": {"DMA_HEAP_IOCTL_ALLOC"},
    "linux/udmabuf.h": {"UDMABUF_CREATE"},
    "pthread.h": {"pthread_t"},
    "string.h": {"memcpy", "memset", "strcmp", "strstr"},
    "sys/ioctl.h": {"ioctl"},
    "time.h": {"nanosleep"},
}
USUAL_HEADERS = ["stdio.h", "stdlib.h", "sys/mman.h", "sys/wait.h", "unistd.h"]
LATER_API = re.compile(r"cl(SVM|EnqueueSVM|SetKernelArgSVM|SetKernelExec|CreatePipe|Clone|\w+WithProperties)|cl_name_v")
SETUP = ("clCreateSubDevices", "clCreateContext")


def harmless(text: str) -> str:
    """Printable ASCII that neither ends a comment nor has a trigraph."""
    printable = re.sub(r"[^ -~]", lambda match: match[0].encode("unicode_escape").decode(), text)
    return re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", printable)


def device_index(failure: Failure) -> int:
    chosen = re.match(r"\w+ (\d{1,4}) of", failure.about.get("chosen", ""))
    return int(chosen[1]) if chosen else 0


def comment(program: Program, binaries: int) -> list[str]:
    failure = program.failure
    about = {key: failure.about.get(key, "?") for key in ("clmemtest", "seed", "platform", "device", "driver")}
    paragraphs = [f"{failure.case} of clmemtest {about['clmemtest']}, on {about['platform']}, {about['device']}"]
    if program.shows_failure:
        paragraphs += [f"Driver: {about['driver']}", f"Found, with seed {about['seed']}: {failure.text}"]
        paragraphs += [f"Rule {failure.rule}: {explain(failure.rule)}"]
    paragraphs.append(
        "cc FILE.c -lOpenCL -lpthread. It exits 1 with the fault, 0 without it, and 125 if it cannot tell."
    )
    paragraphs += ["Its arguments are the run's --bitstream and --kernel-binary, where given."] * (binaries != 0)
    wrapper = textwrap.TextWrapper(WIDTH - 3, "   ", "     ", break_on_hyphens=False)
    lines = [line for text in paragraphs for line in wrapper.wrap(harmless(text))]
    return [f"/* {lines[0][3:]}", *lines[1:-1], f"{lines[-1]} */"]


def wrapped(line: str) -> list[str]:
    """Breaks after a comma, at the least depth that the right half of the line has."""
    lines = []
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    macro = line.startswith("#")
    while len(line.removesuffix(MARK)) > WIDTH:
        code = re.sub(r'"(?:\\.|[^"\\])*"', lambda match: "x" * len(match[0]), line)[: WIDTH - 2 * macro]
        places = [match.end() for match in re.finditer(", ", code) if match.end() > WIDTH // 2]
        if not places:
            break
        at = min(places, key=lambda at: (code.count("{", 0, at) - code.count("}", 0, at), -at))
        lines.append(line[:at] + "\\" if macro else line[: at - 1])
        line = indent + line[at:]
    return [part.replace(HOLDING_SPACE, " ") for part in [*lines, line]]


def function(head: str, statements: list[str]) -> list[str]:
    return [f"{head} {{", *(part for line in statements for part in wrapped(f"  {line}")), "}"]


@cache
def helpers(features: frozenset[str], replacements: tuple[tuple[str, str], ...]) -> list[Definition]:
    source = []
    for line in Path(__file__).with_name("helpers.c").read_text(encoding="utf-8").splitlines():
        match = CONDITIONAL.fullmatch(line)
        if match is None or bool(features & set(match[3].split(" or "))) == (match[2] == "if"):
            line = match[1] if match else line
            for word, text in replacements:
                line = line.replace(word, text)
            source.append(line)
    return definitions_in(source)


def spaced(parts: list[list[str]]) -> list[str]:
    """An empty line between parts, but not between two of one line each."""
    lines: list[str] = []
    parts = [part for part in parts if part]
    for at, part in enumerate(parts):
        lines += [""] * (at != 0 and len(parts[at - 1]) + len(part) > 2) + part
    return lines


def split_off_setup(steps: list[Step]) -> tuple[list[Step], list[Step]]:
    """What a loop makes only once, and the rest. From OpenCL C 2.0 on a program has variables, and is made anew."""
    renewed = {step.uses[0] for step in steps if step.verb.startswith("clRelease") or "-cl-std" in str(step.arguments)}
    renewed.update(step.result for step in steps if step.result and renewed.intersection(step.uses))
    verbs = (*SETUP, "clCreateCommandQueue", "clCreateProgramWithSource", "clCreateKernel")
    once = [step for step in steps if step.verb in verbs and not step.thread and not renewed.intersection(step.makes)]
    setup = with_needs(once + [step for step in steps if step.verb == "clCreateProgramWithBinary"], steps)
    return setup, sorted(set(steps) - set(setup), key={step: at for at, step in enumerate(steps)}.__getitem__)


class Writer:
    def __init__(self, program: Program) -> None:
        self.program = program
        steps = with_timers(with_kernels_written_out(program.steps))
        steps += last_waits(steps)
        self.setup, self.steps = split_off_setup(steps) if program.rounds > 1 else ([], steps)
        self.steps += last_releases(self.steps) if program.rounds > 1 else []
        self.element, self.shown = element_of(steps)
        self.variables = Variables(self.setup + self.steps, self.element)
        self.statements = Statements(program, steps, self.variables, self.element)
        self.threads: list[list[str]] = []
        self.is_armed = program.symptom not in ("crash", "hang")

    def statements_of(self, steps: list[Step]) -> list[str]:
        """A thread starts where its first step comes."""
        main: list[str] = []
        running: dict[int, list[str]] = {}
        for step in steps:
            if not self.is_armed and (step.fails or step.verb not in SETUP):
                main.append(f"*status = 1; /* from here on, a {self.program.symptom} is the fault */")
                self.is_armed = True
            if step.verb == "joined":
                main += ["join_threads();"] * bool(running)
                running = {}
                continue
            if step.thread and step.thread not in running:
                self.threads.append(running.setdefault(step.thread, []))
                main.append(f"start_thread(thread{len(self.threads)});")
            running.get(step.thread, main).extend(self.statements.of(step))
        return rolled(main + ["join_threads();"] * bool(running))

    def device_choice(self) -> list[str]:
        count, failure = self.variables.devices, self.program.failure
        if not self.program.device_type:
            name = c_string(failure.about.get("device", "").rstrip("."))
            return [f"find_device({name}, {device_index(failure)});"]
        place = "&device" if count == 1 else "devices"
        return [
            "CHECK(clGetPlatformIDs(1, &platform, NULL));",
            f"CHECK(clGetDeviceIDs(platform, {self.program.device_type}, {count}, {place}, NULL));",
        ]

    def functions(self) -> list[list[str]]:
        program = self.program
        setup, body = self.statements_of(self.setup), self.statements_of(self.steps)
        if program.rounds > 1:
            body = [f"for (int round = 0; round < {program.rounds}; round++) {{", *(f"  {s}" for s in body), "}"]
        threads = [
            function(f"static void *thread{number}(void *unused)", [*rolled(statements), "return unused;"])
            for number, statements in enumerate(self.threads, 1)
        ]
        statements = [*self.device_choice(), *setup, *body, 'STOP(0, "no fault\\n");']
        return [*threads, function("static void test(void)", statements)]

    def available_helpers(self) -> list[Definition]:
        program, variables = self.program, self.variables
        chosen = program.failure.about.get("chosen", "")
        features = {program.symptom, *variables.features}
        features |= {"threads"} if self.threads else set()
        features |= {"devices"} if variables.devices > 1 else set()
        features |= {"custom"} if chosen.startswith("custom") else set()
        features |= {"binaries"} if self.statements.binaries else set()
        features |= {"missing call"} if program.failure.rule == "extension-has-calls" else set()
        is_random = any(run.data.kind in PATTERNS for step in self.steps for run in step.runs)
        shown = {"f": "%g", "e": "%g", "I": "%#x" if is_random else "%u"}.get(self.shown, "%d")
        conversion = {"e": "half_value", "f": "float_value" * (self.element != "f")}.get(self.shown, "")
        codes = sorted({*OUT_OF_MEMORY, program.error.value if program.error else -4}, reverse=True)
        replacements = {
            "ELEMENT": C_TYPES[self.element],
            "FORMAT": shown,
            "SHOWN(found)": f"{conversion}(found)" if conversion else "found",
            "SHOWN(expected)": f"{conversion}(expected)" if conversion else "expected",
            "IS_THE_FAULT": " || ".join(f"code == {code}" for code in codes),
            "DEVICES": str(variables.devices),
            "SECONDS": str(program.timeout),
        }
        return helpers(frozenset(features), tuple(replacements.items()))

    def text(self) -> str:
        functions = self.functions()
        constants = [wrapped(line) for line in self.variables.definitions if line.startswith("#")]
        definitions = [part for line in self.variables.definitions if line[0] != "#" for part in wrapped(line)]
        variables = definitions + [part for line in self.variables.declarations() for part in wrapped(line)]
        own = [*([line] for line in variables), *self.statements.sources, *functions]
        used = words_in("\n".join(line for part in own for line in part))
        *before, main = (one.lines for one in needed_definitions(self.available_helpers(), {*used, "main"}))
        body = spaced([*constants, *before, *own, main])
        used = words_in("\n".join(body))
        headers = sorted(USUAL_HEADERS + [name for name, words in HEADERS.items() if words & used])
        is_later = any(LATER_API.match(word) for word in used)
        top = ["#define _GNU_SOURCE"] * ("memfd_create" in used)
        top += ["#define _FILE_OFFSET_BITS 64"] * bool(used & {"tmpfile", "ioctl"})
        top += [f"#define CL_TARGET_OPENCL_VERSION {300 if is_later else 120}"]
        top += ["#define CL_USE_DEPRECATED_OPENCL_1_1_APIS"] * bool(used & {"clCreateImage2D", "clCreateImage3D"})
        top += ["#define CL_USE_DEPRECATED_OPENCL_1_2_APIS"] * is_later
        top += [f"#include <{name}>" for name in ["CL/cl.h", *headers]]
        return "\n".join([*comment(self.program, self.statements.binaries), *top, "", *body, ""])


def c_file(program: Program) -> str:
    return Writer(program).text()
