"""Each step as C statements."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from .calls import Call
from .definitions import indented
from .failing import Program
from .host_memory import HostMemory
from .images import image_of
from .prototypes import EXTENSION_CONSTANTS
from .steps import NoProgram, Object, Ref, Step
from .variables import Variables, c_string

MARK = " /* <- fails */"
# The size of these answers depends on the host.
SIZE_QUERIES = ("SIZE", "OFFSET", "WIDTH", "HEIGHT", "DEPTH", "PTR", "CONTEXT", "MEMOBJECT")
READ_WRITE = "PROT_READ | PROT_WRITE"
PAGES = {
    "untouched": f"{READ_WRITE}, MAP_PRIVATE | MAP_ANONYMOUS",
    "read_only": "PROT_READ, 0",
    "no_access": "PROT_NONE, 0",
    "read_only_file": "PROT_READ, MAP_PRIVATE",
    "private_file": f"{READ_WRITE}, MAP_PRIVATE",
    "shared_file": f"{READ_WRITE}, MAP_SHARED",
}
EXPORTERS = {
    "system_heap": 'from_heap("/dev/dma_heap/system", {})',
    "cma_heap": "from_cma_heap({})",
    "udmabuf": "from_udmabuf({})",
}
# The host's steps that take their arguments as the trace has them. `calls` counts the first object's callbacks, and
# `fd` is its descriptor.
FORMS = {
    "tally": "tally({0}, {1}, {2}, {3});",
    "pointer": "memcpy({0}, &(void *){{{1}}}, sizeof(void *));",
    "same": "EXPECT((void *)({0}) == (void *)({1}));",
    "aligned": "EXPECT((size_t)({0}) % {1} == 0);",
    "freed": "EXPECT(freed == {0});",
    "exists": "EXPECT({0} != NULL);",
    "absent": "EXPECT({0} == NULL);",
    "atomic_add": "add_while_running({0}, {1}, {2}, {3});",
    "limits": "check_limits({0});",
    "idle": "sleep_for({0} / 1000.0);",
    "pause": "usleep(500000);",
    "set_later": "set_later({0}, {1});",
    "set_again": "clSetUserEventStatus({0}, CL_COMPLETE); /* unless the thread has done so */",
    "opened": "EXPECT(status_of({0}) == CL_COMPLETE);",
    "complete": "EXPECT(status_of({0}) == CL_COMPLETE);",
    "succeeded": "clWaitForEvents(1, &{0}), EXPECT(status_of({0}) >= 0);",
    "pending": "EXPECT(status_of({0}) != CL_COMPLETE);",
    "poll": "while (status_of({0}) > CL_COMPLETE) usleep(1000);",
    "called": "while (*{calls} == 0) usleep(1000);",
    "alive": "EXPECT(*{calls} == 0);",
    "alive until": "EXPECT(*{calls} == 0 || status_of({2}) <= CL_COMPLETE);",
    "cpu_access start": "cpu_access({fd}, DMA_BUF_SYNC_START);",
    "cpu_access end": "cpu_access({fd}, DMA_BUF_SYNC_END);",
    "dup": "CHECK(dup({fd}) >= 0 ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY);",
    "references": "EXPECT(references_to({fd}, {1}) == {1});",
    "close": "munmap({0}, {size}), close({fd});",
    "guards": "EXPECT(guards_intact({0}, {size}));",
}


class Statements:
    def __init__(self, program: Program, steps: list[Step], variables: Variables, element: str) -> None:
        self.program, self.variables = program, variables
        self.memory = HostMemory(steps, variables, element, program.rounds > 1)
        self.context = next((step for step in steps if step.verb == "clCreateContext"), None)
        self.callbacks: Counter[Object] = Counter()
        self.sources: list[list[str]] = []
        self.binaries = 0

    def calls_of(self, item: Object) -> str:
        if not self.callbacks[item]:
            raise NoProgram("the case waits for a callback that it never set")
        return self.variables.name(item, "_calls", "_Atomic int *")

    def with_callback(self, step: Step) -> tuple[Step, list[str], list[str]]:
        """The step with its data left open, its two placeholders, and what comes before it."""
        subject = [item for item in step.uses if item.kind != "queue"][0]
        self.callbacks[subject] += 1
        name = "on_event" if step.verb == "clSetEventCallback" else "on_free"
        if step.verb == "clSetMemObjectDestructorCallback":
            # Each appends its digit, which shows their order.
            name, digit = f"on_destruction{self.callbacks[subject]}", self.callbacks[subject]
            body = f"{{ (void)mem, append_digit(calls, {digit}); }}"
            self.variables.definitions[f"static void CL_CALLBACK {name}(cl_mem mem, void *calls) {body}"] = None
        calls = self.calls_of(subject)
        before = [f"{calls} = calloc(1, sizeof *{calls});"] * (self.callbacks[subject] == 1)
        return step.with_argument(step.arguments.index("...") + 1, "..."), [name, f"(void *){calls}"], before

    def prepared(self, step: Step) -> Call:
        """Supplies the callbacks and the room for results."""
        placeholders: list[str] = []
        before: list[str] = []
        after: list[str] = []
        if "..." in step.arguments and ("Callback" in step.verb or step.verb == "clEnqueueSVMFree"):
            step, placeholders, before = self.with_callback(step)
        elif step.verb == "clEnqueueMapImage" and step.result:
            row, layer = (self.variables.name(step.result, suffix, "size_t") for suffix in ("_row", "_slice"))
            placeholders = [f"&{row}", f"&{layer}"]
            if not step.illegal and image_of(self.variables.makers[step.uses[1]]).type == "1D_ARRAY":
                after = [f"{row} = {layer}; /* its layers are its rows */"]
        elif step.verb == "clCreateSubDevices":
            placeholders = ["&(cl_uint){0}"]
        elif step.verb == "clCommandNDRangeKernelKHR":
            placeholders = ["&(void *){0}"]
        elif step.verb == "clUpdateMutableCommandsKHR":
            placeholders = [f"(cl_uint[{int(step.arguments[1])}]){{0}}"]
        call = Call(step, self.variables, placeholders)
        call.before, call.after = before, after
        return call

    def judged(self, step: Step, expression: str) -> list[str]:
        """The call, and what becomes of its error code."""
        variables = self.variables
        made = f"{variables.assignment(step.result)}{expression};" if step.result else f"error = {expression};"
        if step.verb == "clSVMFree":
            return [f"{expression};"]
        if step.verb == "clSVMAlloc":
            status = 1 if step.fails and self.program.symptom == "error" else 125
            name = variables.name(step.makes[0]) if step.result in variables.used else expression
            return [made] * (step.result in variables.used) + [f'if (!{name}) STOP({status}, "no memory\\n");']
        if step.illegal:
            wrong = [f"error != {variables.error(step.illegal)}"]
            wrong += ["!is_out_of_memory(error)"] * ("or_out_of_memory" in step.allowances)
            wrong += ["error != CL_SUCCESS"] * ("or_success" in step.allowances)
            status = 1 if step.fails else 125
            return [made, f'if ({" && ".join(wrong)}) STOP({status}, "line %d: returned %d\\n", __LINE__, error);']
        if step.fails and step.returned and self.program.symptom == "error" and step.returned.value < 0:
            error = variables.error(step.returned)
            return [made, f'if (error == {error}) STOP(1, "returned {error}\\n");', "CHECK(error);"]
        return [f"{made} CHECK(error);" if step.result else f"CHECK({expression});"]

    def call(self, step: Step) -> list[str]:
        call = self.prepared(step)
        lines = self.judged(step, call.expression())
        lines[0] += MARK * step.fails
        return [*call.before, *lines, *call.after]

    def query(self, step: Step) -> list[str]:
        *subject, what, size, _, reported = step.arguments
        if size not in (4, 8):
            raise NoProgram(f"the trace does not say what {step.verb} was to give")
        c_type = "size_t" if str(what).endswith(SIZE_QUERIES) else "cl_uint" if size == 4 else "cl_ulong"
        answer = self.variables.static(c_type, f"answer_{c_type.removeprefix('cl_').removesuffix('_t')}")
        placeholders, tests = [f"sizeof {answer}", f"&{answer}"], []
        if reported == "&out":
            placeholders.append(f"&{self.variables.static('size_t', 'answer_bytes')}")
            tests.append(f"EXPECT(answer_bytes == sizeof {answer});")
        call = Call(replace(step, arguments=(*subject, what, "...", "...", reported)), self.variables, placeholders)
        if step.answer:
            value, ignored = step.answer
            text = f"(size_t)({call.value(value)})" if isinstance(value, Ref) else call.constant(value)
            found, text = (f"({answer} | {ignored:#x})", f"({text} | {ignored:#x})") if ignored else (answer, text)
            tests.append(f"EXPECT_EQUAL({found}, {text});")
        return [f"{answer} = -1;", *self.judged(step, call.expression()), *tests]

    def new_program(self, step: Step) -> list[str]:
        context = self.variables.value(step.arguments[0])
        if step.verb == "clCreateProgramWithBinary":
            self.binaries += 1
            devices = ", ".join(map(self.variables.value, step.arguments[2]))
            arguments = f"{context}, {len(step.arguments[2])}, (cl_device_id[]){{{devices}}}, files[{self.binaries}]"
            return [f"{self.variables.assignment(step.makes[0])}program_from_file({arguments});"]
        name = f"source{len(self.sources) + 1}".removesuffix("1") if len(self.sources) < 10 else f"source{step.line}"
        lines = ["    " + c_string(line + "\n") for line in [*indented(step.source)] or [""]]
        self.sources.append([f"static const char *{name} =", *lines[:-1], f"{lines[-1]};"])
        return self.judged(step, f"clCreateProgramWithSource({context}, 1, &{name}, NULL, &error)")

    def pitches(self, mapping: Object) -> list[str]:
        made = self.variables.makers[mapping]
        width, height, depth = made.named["region"]
        width *= image_of(self.variables.makers[made.uses[1]]).pixel_size
        row, layer = (self.variables.name(mapping, suffix, "size_t") for suffix in ("_row", "_slice"))
        rows = [f"EXPECT({row} >= {width});"] * (height > 1)
        return rows + [f"EXPECT({layer} >= {height - 1} * {row} + {width});"] * (depth > 1)

    def destruction(self, step: Step) -> list[str]:
        if self.context is None:
            raise NoProgram("the trace has no context")
        place = ", ".join(map(self.variables.name, (self.context.makes[0], self.context.uses[-1])))
        digits = "".join(str(digit) for digit in range(self.callbacks[step.uses[0]], 0, -1)) or "1"
        waited = f"await({self.calls_of(step.uses[0])}, {digits}, {place})"
        return [f"EXPECT({waited});" if step.verb == "destroyed" else f"{waited};"]

    def by_form(self, step: Step, values: list[str]) -> list[str]:
        form = FORMS.get(" ".join([step.verb, *values[1:2]]), FORMS.get(step.verb))
        if form is None:
            raise NoProgram(f"this version of the tool does not know what the host does at '{step.verb}'")
        fields = {}
        if "{calls}" in form:
            fields["calls"] = self.calls_of(step.uses[0])
        if "{fd}" in form:
            fields["fd"] = self.variables.name(step.uses[0], "_fd", "int")
        if "{size}" in form:
            fields["size"] = self.variables.makers[step.uses[0]].named["size"]
        line = form.format(*values, **fields)
        for event in step.unless_set:
            line = f"{line.removesuffix(');')} || status_of({self.variables.name(event)}) == CL_COMPLETE);"
        # What comes too early may still take a moment.
        if step.fails and step.verb in ("pending", "alive"):
            line = f"for (int n = 0; n < 100; n++) {line.removesuffix(';')}, usleep(10000);"
        return [line]

    def host_step(self, step: Step) -> list[str]:
        variables, verb = self.variables, step.verb
        if verb == "host":
            return self.memory.block(step)
        values = [Call(step, variables, []).value(value) for value in step.arguments]
        if verb in ("store", "compare"):
            return self.memory.statements(step)
        if verb in ("destroyed", "await"):
            return self.destruction(step)
        if verb == "pitches":
            return self.pitches(step.uses[0])
        if verb == "pages":
            return [f"replace_pages({values[0]}, {values[1]}, {PAGES[values[2]]});"]
        if verb == "dma_buf":
            descriptor = f"{variables.name(step.makes[0], '_fd', 'int')} = {EXPORTERS[values[1]].format(values[0])}"
            return [f"{variables.assignment(step.makes[0])}map_dma_buf({descriptor}, {values[0]});"]
        if verb == "address":
            what, addresses = variables.define(EXTENSION_CONSTANTS[0x5001], "0x5001"), "device_addresses"
            variables.static("cl_ulong", addresses, 64)
            query = f"CHECK(clGetMemObjectInfo({values[0]}, {what}, {values[1]}, {addresses}, NULL));"
            made = variables.assignment(step.makes[0])
            return [query] + [f"{made}(void *)(size_t){addresses}[{values[2]}];"] * bool(made)
        variables.features.update({"guards"} if verb == "guards" else ())
        return self.by_form(step, values)

    def of(self, step: Step) -> list[str]:
        if step.verb.startswith("clCreateProgram"):
            lines = self.new_program(step)
        elif step.is_call and step.answer is None:
            lines = self.call(step)
        else:
            lines = self.query(step) if step.is_call else self.host_step(step)
            lines[-1:] = [line + MARK * step.fails for line in lines[-1:]]
        # CHECK sets the alarm for what it encloses.
        if self.program.symptom == "hang" and step.verb == "clBuildProgram":
            return ["alarm(10 * TIMEOUT);", *(line.replace("CHECK(", "CHECK_CODE(") for line in lines)]
        may_block = step.verb in ("poll", "called", "succeeded", "clSVMFree") or (step.is_call and step.result)
        return ["alarm(TIMEOUT);"] * bool(self.program.symptom == "hang" and (may_block or step.illegal)) + lines
