"""Writes each step as C statements."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from .calls import Call
from .definitions import reindented
from .growth import loop_statements
from .host_memory import HostMemory
from .images import image_of
from .prototypes import EXTENSION_CONSTANTS
from .reproducer import Reproducer
from .steps import NoReproducer, Object, Ref, Step
from .variables import Variables, c_string

FAILURE_MARK = " /* <- fails */"
# A query whose name ends in one of these answers with a size_t or a pointer, whose size depends on the host.
SIZE_QUERIES = ("SIZE", "OFFSET", "WIDTH", "HEIGHT", "DEPTH", "PTR", "CONTEXT", "MEMOBJECT")
READ_WRITE = "PROT_READ | PROT_WRITE"
# The protection and the flags for replace_pages() in helpers.c, by the last word of a trace's `pages` line.
PAGE_ARGUMENTS = {
    "untouched": f"{READ_WRITE}, MAP_PRIVATE | MAP_ANONYMOUS",
    "read_only": "PROT_READ, 0",
    "no_access": "PROT_NONE, 0",
    "read_only_file": "PROT_READ, MAP_PRIVATE",
    "private_file": f"{READ_WRITE}, MAP_PRIVATE",
    "shared_file": f"{READ_WRITE}, MAP_SHARED",
}
EXPORTERS = {
    "system_heap": "from_system_heap({})",
    "cma_heap": "from_cma_heap({})",
    "udmabuf": "from_udmabuf({})",
}
# The C for each step of the host that takes its arguments as the trace has them. Three more fields refer to the step's
# first object: `calls` records its callbacks, `fd` is its file descriptor, and `size` is its size.
TEMPLATES = {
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
    "relay callback": "set_from_callback({0}, {2});",
    "relay thread": "set_from_thread({0}, {2});",
    "callback_of": "CHECK(clWaitForEvents(1, &{0}));",
    "assign": "{0} = {1};",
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
    def __init__(self, reproducer: Reproducer, steps: list[Step], variables: Variables, element: str) -> None:
        self.reproducer, self.variables = reproducer, variables
        self.memory = HostMemory(steps, variables, element, reproducer.rounds > 1)
        self.context = next((step for step in steps if step.operation == "clCreateContext"), None)
        self.callback_counts: Counter[Object] = Counter()
        self.sources: list[list[str]] = []
        self.binary_count = 0

    def callback_counter(self, item: Object) -> str:
        """The name of the variable in which an object's callbacks record that they were called."""
        if not self.callback_counts[item]:
            raise NoReproducer("the case waits for a callback that it never set")
        return self.variables.name(item, "_calls", "_Atomic int *")

    def with_callback(self, step: Step) -> tuple[Step, list[str], list[str]]:
        """Supplies the callback of a step that sets one.

        Returns the step with `...` as its user data, the C expressions for the callback and for that data, and the
        statements that have to come first.
        """
        subject = [item for item in step.uses if item.kind != "queue"][0]
        self.callback_counts[subject] += 1
        name = "on_event" if step.operation == "clSetEventCallback" else "on_free"
        if step.operation == "clSetMemObjectDestructorCallback":
            # Each destructor callback of an object appends its own digit to a number, which shows the order of the
            # calls.
            name, digit = f"on_destruction{self.callback_counts[subject]}", self.callback_counts[subject]
            body = f"{{ (void)mem, append_digit(calls, {digit}); }}"
            self.variables.definitions[f"static void CL_CALLBACK {name}(cl_mem mem, void *calls) {body}"] = None
        calls = self.callback_counter(subject)
        before = [f"{calls} = calloc(1, sizeof *{calls});"] * (self.callback_counts[subject] == 1)
        return step.with_argument(step.arguments.index("...") + 1, "..."), [name, f"(void *){calls}"], before

    def call_with_placeholders(self, step: Step) -> Call:
        """The step's call, with the callbacks and the room for results that the trace does not show."""
        placeholders: list[str] = []
        before: list[str] = []
        after: list[str] = []
        if "..." in step.arguments and ("Callback" in step.operation or step.operation == "clEnqueueSVMFree"):
            step, placeholders, before = self.with_callback(step)
        elif step.operation == "clEnqueueMapImage" and step.result:
            row_pitch, slice_pitch = (
                self.variables.name(step.result, suffix, "size_t") for suffix in ("_row", "_slice")
            )
            placeholders = [f"&{row_pitch}", f"&{slice_pitch}"]
            if not step.illegal and image_of(self.variables.creators[step.uses[1]]).type == "1D_ARRAY":
                after = [f"{row_pitch} = {slice_pitch}; /* its layers are its rows */"]
        elif step.operation == "clCreateSubDevices":
            placeholders = ["&(cl_uint){0}"]
        elif step.operation == "clCommandNDRangeKernelKHR":
            placeholders = ["&(void *){0}"]
        elif step.operation == "clUpdateMutableCommandsKHR":
            placeholders = [f"(cl_uint[{int(step.arguments[1])}]){{0}}"]
        call = Call(step, self.variables, placeholders)
        call.statements_before, call.statements_after = before, after
        return call

    def with_error_check(self, step: Step, expression: str) -> list[str]:
        """The statements that make a call, and stop the reproducer with the right status if its error code is wrong."""
        variables = self.variables
        statement = f"{variables.assignment(step.result)}{expression};" if step.result else f"error = {expression};"
        if step.operation == "clSVMFree":
            return [f"{expression};"]
        if step.operation == "clSVMAlloc":
            status = 1 if step.fails and self.reproducer.symptom == "error" else 125
            name = variables.name(step.creates[0]) if step.result in variables.used else expression
            return [statement] * (step.result in variables.used) + [f'if (!{name}) STOP({status}, "no memory\\n");']
        if step.illegal:
            is_wrong = [f"error != {variables.error(step.illegal)}"]
            is_wrong += ["!is_out_of_memory(error)"] * ("or_out_of_memory" in step.also_allowed)
            is_wrong += ["error != CL_SUCCESS"] * ("or_success" in step.also_allowed)
            status = 1 if step.fails else 125
            return [
                statement,
                f'if ({" && ".join(is_wrong)}) STOP({status}, "line %d: returned %d\\n", __LINE__, error);',
            ]
        if step.fails and step.returned and self.reproducer.symptom == "error" and step.returned.value < 0:
            error = variables.error(step.returned)
            return [statement, f'if (error == {error}) STOP(1, "returned {error}\\n");', "CHECK(error);"]
        return [f"{statement} CHECK(error);" if step.result else f"CHECK({expression});"]

    def call(self, step: Step) -> list[str]:
        call = self.call_with_placeholders(step)
        lines = self.with_error_check(step, call.expression())
        lines[0] += FAILURE_MARK * step.fails
        return [*call.statements_before, *lines, *call.statements_after]

    def query(self, step: Step) -> list[str]:
        """The statements that make a query and check its answer."""
        *subject, query_name, size, _, size_output = step.arguments
        if size not in (4, 8):
            raise NoReproducer(f"the trace does not say what {step.operation} was to give")
        c_type = "size_t" if str(query_name).endswith(SIZE_QUERIES) else "cl_uint" if size == 4 else "cl_ulong"
        answer = self.variables.declare_static(c_type, f"answer_{c_type.removeprefix('cl_').removesuffix('_t')}")
        placeholders, checks = [f"sizeof {answer}", f"&{answer}"], []
        if size_output == "&out":
            placeholders.append(f"&{self.variables.declare_static('size_t', 'answer_bytes')}")
            checks.append(f"EXPECT(answer_bytes == sizeof {answer});")
        call = Call(
            replace(step, arguments=(*subject, query_name, "...", "...", size_output)), self.variables, placeholders
        )
        if step.answer:
            value, ignored = step.answer
            text = f"(size_t)({call.value(value)})" if isinstance(value, Ref) else call.constant(value)
            found, text = (f"({answer} | {ignored:#x})", f"({text} | {ignored:#x})") if ignored else (answer, text)
            checks.append(f"EXPECT_EQUAL({found}, {text});")
        return [f"{answer} = -1;", *self.with_error_check(step, call.expression()), *checks]

    def new_program(self, step: Step) -> list[str]:
        """The statements that create an OpenCL program, from its source or from a file that the user names."""
        context = self.variables.value(step.arguments[0])
        if step.operation == "clCreateProgramWithBinary":
            self.binary_count += 1
            devices = ", ".join(map(self.variables.value, step.arguments[2]))
            arguments = (
                f"{context}, {len(step.arguments[2])}, (cl_device_id[]){{{devices}}}, files[{self.binary_count}]"
            )
            return [f"{self.variables.assignment(step.creates[0])}program_from_file({arguments});"]
        name = f"source{len(self.sources) + 1}".removesuffix("1") if len(self.sources) < 10 else f"source{step.line}"
        lines = ["    " + c_string(line + "\n") for line in [*reindented(step.source)] or [""]]
        self.sources.append([f"static const char *{name} =", *lines[:-1], f"{lines[-1]};"])
        return self.with_error_check(step, f"clCreateProgramWithSource({context}, 1, &{name}, NULL, &error)")

    def pitch_checks(self, mapping: Object) -> list[str]:
        """The checks that a mapped image's pitches are large enough for its region."""
        map_step = self.variables.creators[mapping]
        width, height, depth = map_step.parameters["region"]
        width *= image_of(self.variables.creators[map_step.uses[1]]).pixel_size
        row_pitch, slice_pitch = (self.variables.name(mapping, suffix, "size_t") for suffix in ("_row", "_slice"))
        rows = [f"EXPECT({row_pitch} >= {width});"] * (height > 1)
        return rows + [f"EXPECT({slice_pitch} >= {height - 1} * {row_pitch} + {width});"] * (depth > 1)

    def destruction_wait(self, step: Step) -> list[str]:
        """The statement that waits for an object's destructor callbacks, and for `destroyed` checks their order."""
        if self.context is None:
            raise NoReproducer("the trace has no context")
        context_and_device = ", ".join(map(self.variables.name, (self.context.creates[0], self.context.uses[-1])))
        digits = "".join(str(digit) for digit in range(self.callback_counts[step.uses[0]], 0, -1)) or "1"
        wait = f"await({self.callback_counter(step.uses[0])}, {digits}, {context_and_device})"
        return [f"EXPECT({wait});" if step.operation == "destroyed" else f"{wait};"]

    def from_template(self, step: Step, values: list[str]) -> list[str]:
        """The statement for a step that TEMPLATES lists."""
        template = TEMPLATES.get(" ".join([step.operation, *values[1:2]]), TEMPLATES.get(step.operation))
        if template is None:
            raise NoReproducer(f"this version of the tool does not know what the host does at '{step.operation}'")
        fields = {}
        if "{calls}" in template:
            fields["calls"] = self.callback_counter(step.uses[0])
        if "{fd}" in template:
            fields["fd"] = self.variables.name(step.uses[0], "_fd", "int")
        if "{size}" in template:
            fields["size"] = self.variables.creators[step.uses[0]].parameters["size"]
        line = template.format(*values, **fields)
        for event in step.passes_if_set:
            line = f"{line.removesuffix(');')} || status_of({self.variables.name(event)}) == CL_COMPLETE);"
        # A command that completes too early, or an object that is freed too early, may still take some time to do so.
        # The check that failed is therefore repeated for a second.
        if step.fails and step.operation in ("pending", "alive"):
            line = f"for (int n = 0; n < 100; n++) {line.removesuffix(';')}, usleep(10000);"
        return [line]

    def host_step(self, step: Step) -> list[str]:
        """The statements for a step that is no OpenCL call."""
        variables, operation = self.variables, step.operation
        if operation == "host":
            return self.memory.allocation(step)
        if operation in ("repeated", "grows"):
            return loop_statements(step, self.reproducer.steps[-1], variables)
        values = [Call(step, variables, []).value(value) for value in step.arguments]
        if operation in ("store", "compare"):
            return self.memory.statements(step)
        if operation in ("destroyed", "await"):
            return self.destruction_wait(step)
        if operation == "pitches":
            return self.pitch_checks(step.uses[0])
        if operation == "pages":
            return [f"replace_pages({values[0]}, {values[1]}, {PAGE_ARGUMENTS[values[2]]});"]
        if operation == "dma_buf":
            descriptor = f"{variables.name(step.creates[0], '_fd', 'int')} = {EXPORTERS[values[1]].format(values[0])}"
            return [f"{variables.assignment(step.creates[0])}map_dma_buf({descriptor}, {values[0]});"]
        if operation == "address":
            query_name, addresses = variables.define(EXTENSION_CONSTANTS[0x5001], "0x5001"), "device_addresses"
            variables.declare_static("cl_ulong", addresses, 64)
            query = f"CHECK(clGetMemObjectInfo({values[0]}, {query_name}, {values[1]}, {addresses}, NULL));"
            assignment = variables.assignment(step.creates[0])
            return [query] + [f"{assignment}(void *)(size_t){addresses}[{values[2]}];"] * bool(assignment)
        if operation == "guards":
            variables.conditions.add("guards")
        return self.from_template(step, values)

    def for_step(self, step: Step) -> list[str]:
        if step.operation.startswith("clCreateProgram"):
            lines = self.new_program(step)
        elif step.is_call and step.answer is None:
            lines = self.call(step)
        else:
            lines = self.query(step) if step.is_call else self.host_step(step)
            lines[-1:] = [line + FAILURE_MARK * step.fails for line in lines[-1:]]
        # In the reproducer of a hang, CHECK sets an alarm for the call that it encloses. A build gets a longer alarm,
        # and a step that may block outside CHECK gets one of its own.
        if self.reproducer.symptom == "hang" and step.operation == "clBuildProgram":
            return ["alarm(10 * TIMEOUT);", *(line.replace("CHECK(", "CHECK_CODE(") for line in lines)]
        may_block = step.operation in ("poll", "called", "callback_of", "succeeded", "clSVMFree") or (
            step.is_call and step.result
        )
        return ["alarm(TIMEOUT);"] * bool(self.reproducer.symptom == "hang" and (may_block or step.illegal)) + lines
