"""The steps as the statements of main() and of its threads."""

from __future__ import annotations

from .calls import Call
from .host import Host
from .names import Names, c_string
from .shake import shake
from .steps import Argument, Cannot, Step
from .waits import Waits

# The size of these answers depends on the host.
SIZE_QUERIES = ("SIZE", "OFFSET", "WIDTH", "HEIGHT", "DEPTH", "PTR", "CONTEXT", "MEMOBJECT")
MARK = " /* <- the fault shows here */"


class Writer:
    def __init__(self, steps: list[Step], culprit: Step, names: Names) -> None:
        self.steps, self.culprit, self.names = steps, culprit, names
        self.host, self.waits = Host(steps, culprit, names), Waits(steps, culprit, names)
        self.sources: list[list[str]] = []
        self.binaries = 0
        self.main: list[str] = []
        self.threads: list[list[str]] = []
        self.query = Step("")
        self.write()

    def answer(self, query: Step, expected: list[Argument]) -> list[str]:
        if "Info" not in query.verb or query.arguments[-3].number not in (4, 8):
            raise Cannot(f"the trace does not say what {query.verb} was to give")
        what, size = query.arguments[-4].text, query.arguments[-3].number
        c_type = "size_t" if what.endswith(SIZE_QUERIES) else "cl_uint" if size == 4 else "cl_ulong"
        answer = self.names.declare(c_type, f"answer_{c_type.removeprefix('cl_').removesuffix('_t')}")
        reported = self.names.declare("size_t", "reported") if query.arguments[-1].text == "&out" else ""
        call = Call(Step(query.verb, [*query.arguments[:-3], Argument("..."), *query.arguments[-2:]]), self.names)
        call.fillers = [f"sizeof {answer}", f"&{answer}", f"&{reported}"]
        tests = [f"{reported} == sizeof {answer}"] if reported else []
        if expected:
            value = self.names.value(expected[0])
            value = f"(size_t)({value})" if expected[0].thing else value
            ignored = expected[2].text if expected[2:] and expected[2].number else ""
            tests.append(f"({answer} | {ignored}) == ({value} | {ignored})" if ignored else f"{answer} == {value}")
        return [f"{answer} = -1;", *call.statements(False), *(f"EXPECT({test});" for test in tests)]

    def program_from_file(self, step: Step) -> str:
        self.binaries += 1
        devices = [self.names.value(item) for item in step.arguments[2].items or []]
        arguments = [
            self.names.value(step.arguments[0]),
            str(len(devices)),
            f"(cl_device_id[]){{{', '.join(devices)}}}",
        ]
        arguments.append(f"argc > {self.binaries} ? argv[{self.binaries}] : NULL")
        return f"{self.names.of(step.made[0])} = program_from_file({', '.join(arguments)});"

    def program_from_source(self, step: Step) -> str:
        program, source = step.made[0], step.source
        if self.culprit not in (step, *step.builds):
            kernels = [other for other in self.steps if other.verb == "clCreateKernel" and program in other.things]
            kept = shake(source, [kernel.arguments[1].text[1:-1] for kernel in kernels], pasted_too=True)
            source = [line for definition in kept for line in definition.lines]
        lines = ["    " + c_string(line + "\n") for line in source or [""]]
        self.sources.append([f"static const char *{program.name}_source =", *lines[:-1], f"{lines[-1]};"])
        arguments = f"{self.names.value(step.arguments[0])}, 1, &{program.name}_source, NULL, &error"
        return f"MAKE({self.names.of(program)} = clCreateProgramWithSource({arguments}));"

    def statements(self, step: Step) -> list[str]:
        if step.verb == "clCreateProgramWithBinary":
            return [self.program_from_file(step)]
        if step.verb == "clCreateProgramWithSource":
            return [self.program_from_source(step)]
        if step.verb.startswith("clGet"):
            self.query = step
            return self.answer(step, []) if step is self.culprit else []
        if step.is_call:
            return Call(step, self.names).statements(step is self.culprit)
        if step.verb == "answer":
            return self.answer(self.query, step.arguments)
        if step.verb == "ended_with":
            return [f"CHECK(status_of({self.names.value(self.query.arguments[0])}));"]
        lines = self.waits.statements(step)
        return self.host.statements(step) if lines is None else lines

    def write(self) -> None:
        """A thread starts where its first step comes."""
        running: dict[int, list[str]] = {}
        for step, following in zip(self.steps, [*self.steps[1:], Step("")]):
            if step.verb == "joined":
                self.main += ["join_threads();"] * bool(running)
                running = {}
            if step.verb in ("joined", "blocked"):
                continue
            if step.thread and step.thread not in running:
                self.threads.append(running.setdefault(step.thread, []))
                self.main.append(f"start_thread(thread{len(self.threads)});")
            lines = self.waits.before(step, following.verb == "blocked") + self.statements(step)
            if step is self.culprit and lines and not step.thread:
                lines[-1] += MARK
            running.get(step.thread, self.main).extend(lines)
