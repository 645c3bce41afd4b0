"""Writes a reproducer's C file: the comment at its top, the helpers that it uses, and its functions."""

from __future__ import annotations

import re
import textwrap
from functools import cache
from pathlib import Path

from ..rules import explain
from .calls import NO_BREAK_SPACE
from .copy_kernels import with_copy_kernels_expanded
from .data import C_TYPES, PATTERNS
from .definitions import Definition, definitions_in, identifiers_in, needed_definitions
from .growth import with_loop_indented
from .host_memory import element_types_of
from .loops import rolled_into_loops
from .order import final_releases, final_waits, with_timer_threads
from .reproducer import OUT_OF_MEMORY, Reproducer, with_dependencies
from .statements import FAILURE_MARK, Statements
from .steps import Step
from .trace import Failure
from .variables import Variables, c_string

WIDTH = 120
# A line of helpers.c that only some reproducers get.
CONDITIONAL = re.compile(r"(.*) /\* (if|unless) ([\w ]+) \*/")
# The headers that are included only if the file uses one of these identifiers.
HEADERS = {
    "dirent.h": {"opendir"},
    "fcntl.h": {"O_RDONLY"},
    "linux/dma-buf.h": {"DMA_BUF_IOCTL_SYNC"},
    "linux/dma-heap.h": {"DMA_HEAP_IOCTL_ALLOC"},
    "linux/udmabuf.h": {"UDMABUF_CREATE"},
    "malloc.h": {"mallinfo"},
    "pthread.h": {"pthread_t"},
    "string.h": {"memcpy", "memset", "strcmp", "strstr"},
    "sys/ioctl.h": {"ioctl"},
    "time.h": {"nanosleep"},
}
USUAL_HEADERS = ["stdio.h", "stdlib.h", "sys/mman.h", "sys/wait.h", "unistd.h"]
OPENCL_2_API = re.compile(
    r"cl(SVM|EnqueueSVM|SetKernelArgSVM|SetKernelExec|CreatePipe|Clone|\w+WithProperties)|cl_name_v"
)
CONTEXT_SETUP = ("clCreateSubDevices", "clCreateContext")


def safe_in_comment(text: str) -> str:
    """The text as printable ASCII that neither ends a C comment nor has a trigraph."""
    printable = re.sub(r"[^ -~]", lambda match: match[0].encode("unicode_escape").decode(), text)
    return re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", printable)


def device_index(failure: Failure) -> int:
    """The position of the traced device among the devices of all platforms."""
    chosen = re.match(r"\w+ (\d{1,4}) of", failure.header.get("chosen", ""))
    return int(chosen[1]) if chosen else 0


def top_comment(reproducer: Reproducer, binary_count: int) -> list[str]:
    failure = reproducer.failure
    header = {key: failure.header.get(key, "?") for key in ("clmemtest", "seed", "platform", "device", "driver")}
    paragraphs = [f"{failure.case} of clmemtest {header['clmemtest']}, on {header['platform']}, {header['device']}"]
    if reproducer.quotes_failure:
        paragraphs += [f"Driver: {header['driver']}", f"Found, with seed {header['seed']}: {failure.message}"]
        paragraphs += [f"Rule {failure.rule}: {explain(failure.rule)}"]
    paragraphs.append(
        "cc FILE.c -lOpenCL -lpthread. It exits 1 with the fault, 0 without it, and 125 if it cannot tell."
    )
    paragraphs += ["Its arguments are the run's --bitstream and --kernel-binary, where given."] * (binary_count != 0)
    wrapper = textwrap.TextWrapper(WIDTH - 3, "   ", "     ", break_on_hyphens=False)
    lines = [line for text in paragraphs for line in wrapper.wrap(safe_in_comment(text))]
    return [f"/* {lines[0][3:]}", *lines[1:-1], f"{lines[-1]} */"]


def wrapped(line: str) -> list[str]:
    """Wraps a long line of C. Each break comes after a comma in the line's right half, inside the fewest braces."""
    lines = []
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    is_macro = line.startswith("#")
    while len(line.removesuffix(FAILURE_MARK)) > WIDTH:
        code = re.sub(r'"(?:\\.|[^"\\])*"', lambda match: "x" * len(match[0]), line)[: WIDTH - 2 * is_macro]
        after_commas = [match.end() for match in re.finditer(", ", code) if match.end() > WIDTH // 2]
        if not after_commas:
            break
        at = min(after_commas, key=lambda at: (code.count("{", 0, at) - code.count("}", 0, at), -at))
        lines.append(line[:at] + "\\" if is_macro else line[: at - 1])
        line = indent + line[at:]
    return [part.replace(NO_BREAK_SPACE, " ") for part in [*lines, line]]


def c_function(head: str, statements: list[str]) -> list[str]:
    return [f"{head} {{", *(part for line in statements for part in wrapped(f"  {line}")), "}"]


@cache
def helpers(conditions: frozenset[str], replacements: tuple[tuple[str, str], ...]) -> list[Definition]:
    """The definitions of helpers.c: only the lines for these conditions, and with the placeholders replaced."""
    source = []
    for line in Path(__file__).with_name("helpers.c").read_text(encoding="utf-8").splitlines():
        match = CONDITIONAL.fullmatch(line)
        if match is None or bool(conditions & set(match[3].split(" or "))) == (match[2] == "if"):
            line = match[1] if match else line
            for word, text in replacements:
                line = line.replace(word, text)
            source.append(line)
    return definitions_in(source)


def joined_with_empty_lines(parts: list[list[str]]) -> list[str]:
    """Joins the parts of a file with empty lines, except between two parts of one line each."""
    lines: list[str] = []
    parts = [part for part in parts if part]
    for at, part in enumerate(parts):
        lines += [""] * (at != 0 and len(parts[at - 1]) + len(part) > 2) + part
    return lines


def split_off_setup(steps: list[Step]) -> tuple[list[Step], list[Step]]:
    """Splits the steps into those that run once before a loop, and those that each round repeats.

    An OpenCL program that is built with -cl-std may have program-scope variables, so each round creates it anew.
    """
    per_round = {
        step.uses[0] for step in steps if step.operation.startswith("clRelease") or "-cl-std" in str(step.arguments)
    }
    per_round.update(step.result for step in steps if step.result and per_round.intersection(step.uses))
    operations: tuple[str, ...] = (*CONTEXT_SETUP, "clCreateProgramWithSource", "clCreateKernel")
    operations += ("clCreateCommandQueue", "clCreateCommandQueueWithProperties")
    once = [
        step
        for step in steps
        if step.operation in operations and not step.thread and not per_round.intersection(step.creates)
    ]
    setup = with_dependencies(once + [step for step in steps if step.operation == "clCreateProgramWithBinary"], steps)
    return setup, sorted(set(steps) - set(setup), key={step: at for at, step in enumerate(steps)}.__getitem__)


class Writer:
    def __init__(self, reproducer: Reproducer) -> None:
        self.reproducer = reproducer
        steps = with_timer_threads(with_copy_kernels_expanded(reproducer.steps))
        steps += final_waits(steps)
        self.setup, self.steps = split_off_setup(steps) if reproducer.rounds > 1 else ([], steps)
        self.steps += final_releases(self.steps) if reproducer.rounds > 1 else []
        self.element, self.printed_type = element_types_of(steps)
        self.variables = Variables(self.setup + self.steps, self.element)
        self.statements = Statements(reproducer, steps, self.variables, self.element)
        self.threads: list[list[str]] = []
        # False while a crash or a hang would still be exit status 125.
        self.fault_counts = reproducer.symptom not in ("crash", "hang")

    def statements_of(self, steps: list[Step]) -> list[str]:
        """The main thread's statements for these steps.

        Those of other threads go to `self.threads`, and each thread is started where its first step comes.
        """
        main: list[str] = []
        by_thread: dict[int, list[str]] = {}
        for before, step in zip([Step(""), *steps], steps):
            if not self.fault_counts and (step.fails or step.operation not in CONTEXT_SETUP):
                main.append(f"*status = 1; /* from here on, a {self.reproducer.symptom} is the fault */")
                self.fault_counts = True
            if step.operation == "joined":
                main += ["join_threads();"] * bool(by_thread)
                by_thread = {}
                continue
            if step.thread and step.thread not in by_thread:
                self.threads.append(by_thread.setdefault(step.thread, []))
                function = f"thread{len(self.threads)}"
                if before.operation == "callback_of":
                    main[-1] = f"call_back({self.variables.name(before.uses[0])}, {function});"
                else:
                    main.append(f"start_thread({function});")
            by_thread.get(step.thread, main).extend(self.statements.for_step(step))
        return with_loop_indented(rolled_into_loops(main + ["join_threads();"] * bool(by_thread)))

    def device_choice(self) -> list[str]:
        """The statements that find the platform and the device."""
        count, failure = self.variables.device_count, self.reproducer.failure
        if not self.reproducer.device_type:
            name = c_string(failure.header.get("device", "").rstrip("."))
            return [f"find_device({name}, {device_index(failure)});"]
        destination = "&device" if count == 1 else "devices"
        return [
            "CHECK(clGetPlatformIDs(1, &platform, NULL));",
            f"CHECK(clGetDeviceIDs(platform, {self.reproducer.device_type}, {count}, {destination}, NULL));",
        ]

    def functions(self) -> list[list[str]]:
        """The function of each thread, and test()."""
        reproducer = self.reproducer
        setup, body = self.statements_of(self.setup), self.statements_of(self.steps)
        if reproducer.rounds > 1:
            body = [
                f"for (int round = 0; round < {reproducer.rounds}; round++) {{",
                *(f"  {statement}" for statement in body),
                "}",
            ]
        threads = [
            c_function(f"static void *thread{number}(void *unused)", [*rolled_into_loops(statements), "return unused;"])
            for number, statements in enumerate(self.threads, 1)
        ]
        statements = [*self.device_choice(), *setup, *body, 'STOP(0, "no fault\\n");']
        return [*threads, c_function("static void test(void)", statements)]

    def available_helpers(self) -> list[Definition]:
        """All of helpers.c, adapted to this reproducer."""
        reproducer, variables = self.reproducer, self.variables
        chosen = reproducer.failure.header.get("chosen", "")
        conditions = {reproducer.symptom, *variables.conditions}
        conditions |= {"threads"} if self.threads else set()
        conditions |= {"devices"} if variables.device_count > 1 else set()
        conditions |= {"custom"} if chosen.startswith("custom") else set()
        conditions |= {"binaries"} if self.statements.binary_count else set()
        conditions |= {"missing call"} if reproducer.failure.rule == "extension-has-calls" else set()
        is_random = any(segment.data.kind in PATTERNS for step in self.steps for segment in step.segments)
        print_format = {"f": "%g", "e": "%g", "I": "%#x" if is_random else "%u"}.get(self.printed_type, "%d")
        conversion = {"e": "half_value", "f": "float_value" * (self.element != "f")}.get(self.printed_type, "")
        codes = sorted({*OUT_OF_MEMORY, reproducer.error.value if reproducer.error else -4}, reverse=True)
        replacements = {
            "ELEMENT": C_TYPES[self.element],
            "FORMAT": print_format,
            "SHOWN(found)": f"{conversion}(found)" if conversion else "found",
            "SHOWN(expected)": f"{conversion}(expected)" if conversion else "expected",
            "IS_THE_FAULT": " || ".join(f"code == {code}" for code in codes),
            "DEVICES": str(variables.device_count),
            "SECONDS": str(reproducer.timeout),
        }
        return helpers(frozenset(conditions), tuple(replacements.items()))

    def source(self) -> str:
        functions = self.functions()
        constants = [wrapped(line) for line in self.variables.definitions if line.startswith("#")]
        definitions = [part for line in self.variables.definitions if line[0] != "#" for part in wrapped(line)]
        variables = definitions + [part for line in self.variables.declarations() for part in wrapped(line)]
        own_parts = [*([line] for line in variables), *self.statements.sources, *functions]
        used = identifiers_in("\n".join(line for part in own_parts for line in part))
        *helper_parts, main = (
            definition.lines for definition in needed_definitions(self.available_helpers(), {*used, "main"})
        )
        body = joined_with_empty_lines([*constants, *helper_parts, *own_parts, main])
        used = identifiers_in("\n".join(body))
        headers = sorted(USUAL_HEADERS + [name for name, identifiers in HEADERS.items() if identifiers & used])
        needs_opencl_2 = any(OPENCL_2_API.match(word) for word in used)
        top = ["#define _GNU_SOURCE"] * ("memfd_create" in used)
        top += ["#define _FILE_OFFSET_BITS 64"] * bool(used & {"tmpfile", "ioctl"})
        top += [f"#define CL_TARGET_OPENCL_VERSION {300 if needs_opencl_2 else 120}"]
        top += ["#define CL_USE_DEPRECATED_OPENCL_1_1_APIS"] * bool(used & {"clCreateImage2D", "clCreateImage3D"})
        top += ["#define CL_USE_DEPRECATED_OPENCL_1_2_APIS"] * needs_opencl_2
        top += [f"#include <{name}>" for name in ["CL/cl.h", *headers]]
        return "\n".join([*top_comment(self.reproducer, self.statements.binary_count), *top, "", *body, ""])


def c_file(reproducer: Reproducer) -> str:
    return Writer(reproducer).source()
