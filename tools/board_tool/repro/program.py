"""The C file: the comment at its top, the helpers that it uses, and its functions."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path

from ..rules import explain
from .loops import rolled
from .names import Names, c_string
from .shake import shake, words_in
from .statements import MARK, Writer
from .steps import Step
from .trace import Failure

WIDTH = 120
ROUNDS = 10
LARGE = 1 << 20
LEAST_PATIENCE = 10
CONDITIONAL = re.compile(r"(.*) /\* (if|unless) (\w+) \*/")
# Each header that is not always there, with the words that need it.
HEADERS = {
    "fcntl.h": {"O_RDONLY"},
    "linux/dma-buf.h": {"DMA_BUF_IOCTL_SYNC"},
    "linux/dma-heap.h": {"DMA_HEAP_IOCTL_ALLOC"},
    "linux/udmabuf.h": {"UDMABUF_CREATE"},
    "pthread.h": {"pthread_t", "pthread_mutex_t"},
    "sys/ioctl.h": {"ioctl"},
    "sys/mman.h": {"mmap"},
    "time.h": {"nanosleep"},
    "unistd.h": {"alarm", "write", "close", "dup"},
}


def harmless(text: str) -> str:
    """Printable ASCII that neither ends a comment nor has a trigraph."""
    printable = re.sub(r"[^ -~]", lambda match: match[0].encode("unicode_escape").decode(), text)
    return re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", printable)


def comment(failure: Failure, binaries: int) -> list[str]:
    about = {key: failure.about.get(key, "?") for key in ("clmemtest", "seed", "platform", "device", "driver")}
    ending = {"failed": "exits 1", "crashed": "crashes", "hung": "gives up after PATIENCE seconds"}[failure.ending]
    files = " Its arguments are the run's --bitstream and --kernel-binary, where given." * (binaries != 0)
    rows = {
        "Case": f"{failure.case} of clmemtest {about['clmemtest']}, seed {about['seed']}",
        "Driver": f"{about['platform']}, {about['device']}; {about['driver']}",
        "Rule": f"{failure.rule}. {explain(failure.rule)}",
        "Found": failure.text,
        "Build": f"cc FILE.c -lOpenCL -lpthread. It {ending} on the fault, and exits 0 without it.{files}",
    }
    lines = []
    wrapper = textwrap.TextWrapper(WIDTH - 3, "   ", " " * 11, break_on_hyphens=False)
    for key, text in rows.items():
        lines += wrapper.wrap(f"{key:8}{harmless(text)}")
    return [f"/* {lines[0][3:]}", *lines[1:-1], f"{lines[-1]} */"]


def wrapped(line: str) -> list[str]:
    """Breaks after a comma, at the least depth that the right half of the line has. NUL is a space that holds."""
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
    return [part.replace("\0", " ") for part in [*lines, line]]


def function(head: str, statements: list[str], end: str) -> list[str]:
    own = ["cl_int error;"] if words_in("\n".join(statements)) & {"error"} else []
    return [f"{head} {{", *(part for line in [*own, *statements, end] for part in wrapped(f"  {line}")), "}"]


def helpers(used: set[str], features: set[str]) -> list[list[str]]:
    source = []
    for line in Path(__file__).with_name("helpers.c").read_text(encoding="utf-8").splitlines():
        match = CONDITIONAL.fullmatch(line)
        if match is None or (match[3] in features) == (match[2] == "if"):
            source.append(match[1] if match else line)
    return [definition.lines for definition in shake(source, used)]


def spaced(parts: list[list[str]]) -> list[str]:
    """An empty line between parts, but not between two of one line each."""
    lines: list[str] = []
    parts = [part for part in parts if part]
    for at, part in enumerate(parts):
        lines += [""] * (at != 0 and len(parts[at - 1]) + len(part) > 2) + part
    return lines


def rounds_for(failure: Failure, steps: list[Step]) -> int:
    """A race needs luck, unless a gate decides it. Each round makes its objects anew, so those must be small."""
    verbs = {step.verb for step in steps}
    by_timing = re.search("wait|order|while-used", failure.rule) and failure.kind == "data" and "gate" not in verbs
    small = all(step.arguments[2].number < LARGE for step in steps if step.verb in ("clCreateBuffer", "clSVMAlloc"))
    return ROUNDS if small and (by_timing or "joined" in verbs) else 0


def main_function(failure: Failure, writer: Writer) -> list[str]:
    statements = rolled(writer.main)
    chosen = re.match(r"\w+ (\d{1,4}) of", failure.about.get("chosen", ""))
    start = [f"find_device({c_string(failure.about.get('device', '').rstrip('.'))}, {chosen[1] if chosen else 0});"]
    if failure.ending == "crashed" and "exit" in failure.text:
        start.append("atexit(exited);")
    if rounds := rounds_for(failure, writer.steps):
        statements = [f"for (int round = 0; round < {rounds}; round++) {{", *(f"  {line}" for line in statements), "}"]
    head = "int main(int argc, char **argv)" if writer.binaries else "int main(void)"
    return function(head, start + statements, 'STOP(0, "no fault\\n");')


def c_file(failure: Failure, steps: list[Step], culprit: Step) -> str:
    names = Names(steps)
    names.features.add("hang" if failure.ending == "hung" else failure.kind)
    names.features.update({"results"} if failure.rule == "call-returns-result" else ())
    names.features.update({"refusal"} if failure.rule == "freed-memory-returns" else ())
    names.features.update({"custom"} if failure.about.get("chosen", "").startswith("custom") else ())
    writer = Writer(steps, culprit, names)
    functions = [
        function(f"static void *thread{number}(void *unused)", rolled(statements), "return unused;")
        for number, statements in enumerate(writer.threads, 1)
    ]
    functions.append(main_function(failure, writer))
    if failure.ending == "hung":
        seconds = re.search(r"for (\d{1,7})", failure.text)
        names.define("PATIENCE", f"{max(int(seconds[1]) if seconds else 60, LEAST_PATIENCE)} /* seconds for a call */")

    def each(lines: list[str]) -> list[str]:
        return [part for line in lines for part in wrapped(line)]

    constants = each([line for line in names.definitions if line.startswith("#")])
    variables = each([line for line in names.definitions if not line.startswith("#")] + names.declarations())
    own = [*writer.sources, variables, *functions]
    used = words_in("\n".join(line for part in own for line in part))
    body = spaced([constants, each(names.pattern_table()), *helpers(used, names.features), *own])
    used = words_in("\n".join(body))
    headers = sorted(["stdio.h", "stdlib.h", "string.h", *(name for name, words in HEADERS.items() if words & used)])
    top = ["#define _GNU_SOURCE"] * any(name in HEADERS for name in headers) + ["#define CL_TARGET_OPENCL_VERSION 300"]
    top += ["#define _FILE_OFFSET_BITS 64"] * ("mmap" in used)
    top += ["#define CL_USE_DEPRECATED_OPENCL_1_1_APIS"] * bool(used & {"clCreateImage2D", "clCreateImage3D"})
    top += ["#define CL_USE_DEPRECATED_OPENCL_1_2_APIS", *(f"#include <{name}>" for name in ["CL/cl.h", *headers])]
    return "\n".join([*comment(failure, writer.binaries), *top, "", *body, ""])
