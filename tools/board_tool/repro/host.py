"""What the host does with memory, as C."""

from __future__ import annotations

from .names import Names
from .prototypes import EXTENSION_CONSTANTS
from .steps import Cannot, Step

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
# These take their arguments as the trace has them.
FORMS = {
    "tally": "tally({}, {}, {}, {});",
    "pointer": "store_pointer({}, {});",
    "same": "EXPECT({} == {});",
    "aligned": "EXPECT((size_t)({}) % {} == 0);",
    "freed": "EXPECT(freed == {});",
    "atomic_add": "add_beside({}, {}, {}, {});",
    "limits": "check_limits({});",
    "idle": "sleep_for({} / 1000.0);",
}


class Host:
    def __init__(self, steps: list[Step], culprit: Step, names: Names) -> None:
        self.culprit, self.names = culprit, names
        self.blocks: dict[str, list[str]] = {}  # the size and skew of the block that a name has
        lending = (
            step for step in steps if step.has("CL_MEM_USE_HOST_PTR") or step.verb in ("pages", "clImportMemoryARM")
        )
        self.lent = {thing for step in lending for thing in step.things}

    def block(self, step: Step, values: list[str]) -> list[str]:
        """As in the run, it takes the place of the last one of its name, unless an object may live in that."""
        name = self.names.of(step.made[0])
        had = self.blocks.pop(name, None)
        if "stack" in values:
            return [f"{name} = ON_STACK({values[0]});"]
        if step.result not in self.lent:
            self.blocks[name] = values
        return [] if had == values else [f"{name} = host_block({values[0]}, {values[1]});"]

    def pitches(self, step: Step) -> list[str]:
        mapping = step.things[0]
        self.names.pitches[mapping] = step.arguments[1].number, step.arguments[2].number
        if step is not self.culprit or mapping.maker is None:
            return []
        width, height, depth = (item.number for item in mapping.maker.arguments[5].items or [])
        row, layer = (self.names.of(mapping, suffix, "size_t") for suffix in ("_row", "_slice"))
        pixel = self.names.declare("size_t", "pixel_size")
        image = self.names.of(mapping.maker.things[1])
        lines = [f"CHECK(clGetImageInfo({image}, CL_IMAGE_ELEMENT_SIZE, sizeof {pixel}, &{pixel}, NULL));"]
        lines += [f"EXPECT({row} >= {width} * {pixel});"] * (height > 1)
        return lines + [f"EXPECT({layer} >= {height - 1} * {row} + {width} * {pixel});"] * (depth > 1)

    def address(self, step: Step, values: list[str]) -> list[str]:
        buffer, size, index = values
        what = self.names.define(EXTENSION_CONSTANTS["0x5001"], "0x5001")
        self.names.declare("cl_ulong", "addresses", 64)
        return [
            f"CHECK(clGetMemObjectInfo({buffer}, {what}, {size}, addresses, NULL));",
            f"{self.names.of(step.made[0])} = (unsigned char *)(size_t)addresses[{index}];",
        ]

    def dma_buf(self, step: Step, values: list[str]) -> list[str]:
        subject = (step.made or step.things)[0]
        name, descriptor = self.names.of(subject), self.names.of(subject, "_fd", "int")
        if step.verb == "dma_buf":
            size, exporter = values
            return [f"{name} = map_dma_buf({descriptor} = {EXPORTERS[exporter].format(size)}, {size});"]
        if step.verb == "cpu_access":
            return [f"cpu_access({descriptor}, DMA_BUF_SYNC_{'END' if values[1] == 'end' else 'START'});"]
        if step.verb == "dup":
            return [f"CHECK(dup({descriptor}) >= 0 ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY);"]
        if step.verb == "references":
            return [f"EXPECT(references_to({descriptor}, {values[1]}) == {values[1]});"]
        return [f"munmap({name}, {subject.size}), close({descriptor});"]

    def statements(self, step: Step) -> list[str]:
        verb, arguments = step.verb, step.arguments
        values = [self.names.value(argument) for argument in arguments]
        if verb == "host":
            return self.block(step, values)
        if verb in ("store", "compare"):
            return [f"{verb}({values[0]}, {values[1]}, {self.names.pattern(arguments[2:], arguments[1].number)});"]
        if verb == "guards":
            self.names.features.add("guards")
            return [f"EXPECT(guards_intact({values[0]}, {step.things[0].size}));"]
        if verb == "pages":
            return [f"replace_pages({values[0]}, {values[1]}, {PAGES[values[2]]});"]
        if verb == "pitches":
            return self.pitches(step)
        if verb == "address":
            return self.address(step, values)
        if verb in ("dma_buf", "cpu_access", "references", "dup", "close"):
            return self.dma_buf(step, values)
        if verb not in FORMS:
            raise Cannot(f"this version of the tool does not know what the host does at '{verb}'")
        return [FORMS[verb].format(*values)]
