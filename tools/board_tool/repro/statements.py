"""The steps as C statements: what the host does, and the calls that need more than their arguments."""

from __future__ import annotations

from collections import Counter

from .calls import Call, pointer
from .effects import HOST_WAITS, blocks, origin_of
from .names import Names, c_string
from .shake import shake
from .steps import Argument, Cannot, Step, Thing

ORIGINS = {
    "untouched": "MAP_PRIVATE | MAP_ANONYMOUS",
    "shared": "MAP_SHARED | MAP_ANONYMOUS",
    "file": "MAP_SHARED",
    "private_file": "MAP_PRIVATE",
}
# Where the size of an answer depends on the host.
SIZE_QUERIES = ("SIZE", "OFFSET", "WIDTH", "HEIGHT", "DEPTH", "PTR", "CONTEXT", "MEMOBJECT", "PITCH")
MARK = " /* <- the fault shows here */"


class Writer:
    def __init__(self, steps: list[Step], culprit: Step, names: Names) -> None:
        self.steps, self.culprit, self.names = steps, culprit, names
        self.sources: list[list[str]] = []
        self.pitches: dict[Thing, tuple[int, int]] = {}
        self.blocks: dict[str, list[int]] = {}  # the size and skew of the host block that a name has
        self.shut: list[Thing] = []
        self.query: Step | None = None
        self.binaries = 0
        self.creations = [step for step in steps if step.result and step.is_call]
        watched = {step.things[0] for step in steps if step.verb == "clSetMemObjectDestructorCallback"}
        self.watches = Counter(thing.name for thing in watched)
        # A gate needs a thread only where the host might wait behind it.
        self.watched: set[Thing] = set()

    def value(self, argument: Argument) -> str:
        if argument.text == "unknown":
            raise Cannot("the host touches memory that the trace cannot name")
        return pointer(self.names, argument.thing, argument.offset, self.pitches) if argument.thing else argument.text

    def size_of(self, block: Argument) -> int:
        return block.thing.maker.arguments[0].number if block.thing and block.thing.maker else 0

    def host_block(self, step: Step) -> list[str]:
        assert step.result
        name, (size, skew, *origin) = self.names.of(step.result), [argument.text for argument in step.arguments]
        if origin and origin[0] in ORIGINS:
            return [f"{name} = mapped_block({size}, {skew}, {ORIGINS[origin[0]]});"]
        if origin:
            raise Cannot(f"this version of the tool cannot make host memory of the kind '{origin[0]}'")
        # As in the run, a block takes the place of the last one of its name, unless an object may live in that.
        had = self.blocks.pop(name, None)
        if not any(step.result in other.things and other.has("CL_MEM_USE_HOST_PTR") for other in self.creations):
            self.blocks[name] = [int(size), int(skew)]
        return [] if had == [int(size), int(skew)] else [f"{name} = host_block({size}, {skew});"]

    def wait(self, subject: Thing) -> str:
        queue = next(step for step in self.steps if step.verb == "clCreateCommandQueue")
        place = ", ".join(self.names.of(thing) for thing in queue.things)
        return f"await(&{self.names.of(subject, '_calls', 'int')}, {place})"

    def answer(self, step: Step, expected: list[Argument]) -> list[str]:
        what, size = step.arguments[-4].text, step.arguments[-3].number
        c_type = "size_t" if what.endswith(SIZE_QUERIES) else "cl_uint" if size == 4 else "cl_ulong"
        answer = self.names.declare(c_type, f"answer_{c_type.removeprefix('cl_').removesuffix('_t')}")
        reported = self.names.declare("size_t", "reported") if step.arguments[-1].text == "&out" else ""
        arguments = [*step.arguments[:-3], Argument("..."), *step.arguments[-2:]]
        call = Call(Step(step.verb, arguments), self.names, self.pitches)
        call.fillers = [f"sizeof {answer}", f"&{answer}", f"&{reported}"]
        lines = [f"{answer} = -1;", *call.statements(False)]
        tests = [f"{reported} == sizeof {answer}"] if reported else []
        if expected:
            value = f"(size_t)({self.value(expected[0])})" if expected[0].thing else expected[0].text
            ignored = expected[2].text if expected[2:] and expected[2].number else ""
            tests.append(f"({answer} | {ignored}) == ({value} | {ignored})" if ignored else f"{answer} == {value}")
        return lines + [f"EXPECT({test});" for test in tests]

    def gates_and_callbacks(self, step: Step, subject: Thing) -> list[str] | None:
        name = self.names.of(subject)
        opened = "".join(f" || IS_SET({self.names.of(gate)})" for gate in self.shut if gate in self.watched)
        if step.verb == "gate":
            self.shut.append(subject)
            return []
        if step.verb == "open":
            self.shut = [gate for gate in self.shut if gate is not subject]
            return [f"SET({name});" if subject in self.watched else f"CHECK(clSetUserEventStatus({name}, CL_COMPLETE));"]
        if step.verb in ("alive", "uncalled"):
            return [f"EXPECT(CALLS({self.names.of(subject, '_calls', 'int')}) == 0{opened});"]
        if step.verb in ("destroyed", "called"):
            return [f"EXPECT({self.wait(subject)} == 1);"]
        if step.verb == "await":
            return [f"{self.wait(subject)};"]
        return {
            "opened": [f"EXPECT(IS_SET({name}));"],
            "pending": [f"EXPECT(status_of({name}) != CL_COMPLETE{opened});"],
            "complete": [f"EXPECT(status_of({name}) == CL_COMPLETE);"],
            "polled": [f"while (status_of({name}) > CL_COMPLETE) sleep_for(0.0001);"],
        }.get(step.verb)

    def host_line(self, step: Step) -> list[str]:
        verb, arguments = step.verb, step.arguments
        if verb == "host":
            return self.host_block(step)
        if verb == "ended_with" and self.query:
            return [f"CHECK(status_of({self.value(self.query.arguments[0])}));"]
        if verb == "answer" and self.query:
            return self.answer(self.query, arguments)
        if verb in ("joined", "blocked"):
            return []
        if verb in ("pause", "idle"):
            return [f"sleep_for({arguments[0].text if arguments else 0.5});"]
        if step.things and (lines := self.gates_and_callbacks(step, step.things[0])) is not None:
            return lines
        values = [self.value(argument) for argument in arguments]
        if verb in ("store", "compare"):
            return [f"{verb}({values[0]}, {values[1]}, {self.names.pattern(arguments[2:], arguments[1].number)});"]
        if verb == "pitches":
            return self.take_pitches(step)
        if verb == "guards":
            self.names.features.add("guards")
            return [f"EXPECT(guards_intact({values[0]}, {self.size_of(arguments[0])}));"]
        if verb == "protect":
            return [f"protect({values[0]}, {self.size_of(arguments[0])});"]
        forms = {
            "tally": "tally({}, {}, {}, {});",
            "pointer": "store_pointer({}, {});",
            "same": "EXPECT({} == {});",
            "aligned": "EXPECT((size_t)({}) % {} == 0);",
            "freed": "EXPECT(freed == {});",
        }
        if verb not in forms:
            raise Cannot(f"this version of the tool does not know what the host does at '{verb}'")
        return [forms[verb].format(*values)]

    def take_pitches(self, step: Step) -> list[str]:
        mapping = step.things[0]
        assert mapping.maker
        self.pitches[mapping] = step.arguments[1].number, step.arguments[2].number
        if step is not self.culprit:
            return []
        width, height, depth = (item.number for item in mapping.maker.arguments[5].items or [])
        row, layer = (self.names.of(mapping, suffix, "size_t") for suffix in ("_row", "_slice"))
        pixel = self.names.declare("size_t", "pixel_size")
        image = self.names.of(mapping.maker.things[1])
        lines = [f"CHECK(clGetImageInfo({image}, CL_IMAGE_ELEMENT_SIZE, sizeof {pixel}, &{pixel}, NULL));"]
        lines += [f"EXPECT({row} >= {width} * {pixel});"] * (height > 1)
        return lines + [f"EXPECT({layer} >= {height - 1} * {row} + {width} * {pixel});"] * (depth > 1)

    def program(self, step: Step) -> list[str]:
        assert step.result
        name, context = self.names.of(step.result), self.value(step.arguments[0])
        if step.verb == "clCreateProgramWithBinary":
            self.binaries += 1
            devices = [self.value(item) for item in step.arguments[2].items or []]
            listed = f"{len(devices)}, (cl_device_id[]){{{', '.join(devices)}}}"
            return [f"{name} = program_from_file({context}, {listed}, argc > {self.binaries} ? argv[{self.binaries}] : NULL);"]
        kernels = [origin_of(other.result) for other in self.creations if other.verb == "clCreateKernel" and other.result]
        wanted = [made.arguments[1].text[1:-1] for made in kernels if made and step.result in made.things]
        source = step.source
        if self.culprit not in (step, *step.builds):
            source = [line for definition in shake(source, wanted, True) for line in definition.lines]
        lines = [f"    {c_string(line + chr(10))}" for line in source] or ['    ""']
        self.sources.append([f"static const char *{step.result.name}_source =", *lines[:-1], f"{lines[-1]};"])
        return [f"MAKE({name} = clCreateProgramWithSource({context}, 1, &{step.result.name}_source, NULL, &error));"]

    def watch_gates(self, step: Step, following: list[Step]) -> list[str]:
        if not (blocks(step) or step.verb in ("clFinish", *HOST_WAITS) or [s.verb for s in following] == ["blocked"]):
            return []
        unwatched = [gate for gate in self.shut if gate not in self.watched]
        self.watched.update(unwatched)
        return [f"set_later({self.names.of(gate)});" for gate in unwatched]

    def statements(self, step: Step) -> list[str]:
        if not step.is_call:
            return self.host_line(step)
        if step.verb.startswith("clCreateProgram"):
            return self.program(step)
        if step.verb.startswith("clGet"):
            self.query = step
            return self.answer(step, []) if step is self.culprit and "Info" in step.verb else []
        lines = Call(step, self.names, self.pitches).statements(step is self.culprit)
        if step.verb == "clSetMemObjectDestructorCallback" and self.watches[step.things[0].name] > 1:
            lines.insert(0, f"{self.names.of(step.things[0], '_calls', 'int')} = 0;")
        return lines

    def by_thread(self) -> dict[int, list[str]]:
        """Thread 0 runs the others, where their first step comes."""
        lines: dict[int, list[str]] = {0: []}
        place = 0
        for at, step in enumerate(self.steps):
            if step.thread and len(lines) == 1:
                place = len(lines[0])
            made = self.watch_gates(step, self.steps[at + 1 : at + 2]) + self.statements(step)
            if step is self.culprit and made and not step.thread:
                made[-1] += MARK
            lines.setdefault(step.thread, []).extend(made)
        if threads := [f"thread{number}" for number in sorted(lines) if number]:
            lines[0].insert(place, f"run_threads({len(threads)}, (void *(*[])(void *)){{{', '.join(threads)}}});")
        return lines
