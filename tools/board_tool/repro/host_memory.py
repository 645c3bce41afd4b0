"""The host's blocks of memory, and its stores and comparisons, as C in the type of the data's elements."""

from __future__ import annotations

import struct
from dataclasses import replace

from .data import ALL_BITS, Data, Run
from .images import images_in
from .steps import NoProgram, Ref, Step
from .variables import Variables

LONGEST_LITERAL = 8  # elements
LARGEST_STATIC = 16 << 20
PAGE = 4096


def is_aligned(steps: list[Step], size: int) -> bool:
    """Whether all that the host stores and compares consists of whole elements of this size."""
    numbers = []
    for step in steps:
        if step.verb == "guards":
            return size == 1
        if step.verb == "host":
            numbers.append(step.arguments[1] if isinstance(step.arguments[1], int) else 0)
        elif step.verb == "clEnqueueMapBuffer":
            numbers.append(step.named["source_origin"])
        for run in step.runs:
            numbers += [step.arguments[0].offset + run.start, run.size, run.offset]
            numbers += [run.data.period, len(run.data.literal)]
    return all(number % size == 0 for number in numbers)


def channel_of(steps: list[Step]) -> str:
    """The channel type that all images have, as a letter of the struct module. Without images it is a word."""
    elements = {image.element or "B" for image in images_in(steps)} or {"I"}
    return elements.pop() if len(elements) == 1 else "B"


def element_of(steps: list[Step]) -> tuple[str, str]:
    """The type that holds the data, and the one that it is shown in. Any bits of a float are safe only as integers."""
    counts = {run.data.element for step in steps for run in step.runs if run.data.kind == "count"}
    shown = min(counts) if counts else channel_of(steps)
    if is_aligned(steps, struct.calcsize(shown)) and not counts - {shown}:
        all_count = all(run.data.kind == "count" for step in steps for run in step.runs)
        return shown if shown == "f" and all_count else {"f": "I", "e": "H"}.get(shown, shown), shown
    if counts:
        raise NoProgram("the data does not consist of whole elements")
    return "B", "B"


class HostMemory:
    def __init__(self, steps: list[Step], variables: Variables, element: str, in_loop: bool) -> None:
        self.variables, self.element, self.size = variables, element, variables.element_size
        # A loop needs new memory for each object that lives in it.
        self.allocated = {
            block
            for step in steps
            if step.verb in ("guards", "pages")
            or (in_loop and step.result and "CL_MEM_COPY_HOST_PTR" not in step.flags)
            for block in step.of_kind("host")
        }

    def block(self, step: Step) -> list[str]:
        """A skew of `any` asks for no more alignment than an array has."""
        block, (size, skew), variables = step.makes[0], step.arguments[:2], self.variables
        if block not in variables.used:
            return []
        if "stack" in step.arguments:
            return [f"{variables.assignment(block)}ON_STACK({size});"]
        if skew not in (0, "any") or size > LARGEST_STATIC or block in self.allocated or block in variables.slots:
            return [f"{variables.assignment(block)}host_block({size}, {0 if skew == 'any' else skew});"]
        variables.local.add(block)
        aligned = f"_Alignas({PAGE}) " * (skew == 0)
        variables.static(aligned + variables.element, variables.name(block), max(-(-size // self.size), 1))
        return []

    def listed(self, content: bytes) -> str:
        numbers = struct.unpack(f"<{len(content) // self.size}{self.element.upper()}", content)
        texts = [f"{number:#x}" if number > 9 else str(number) for number in numbers]
        if len(set(texts)) == 1:
            return texts[0]
        return f"(cl_uint[]){{{', '.join(texts)}}}[i % {len(texts)}]"

    def expected(self, run: Run) -> str:
        """The run's element number i."""
        data, count = run.data, run.size // self.size
        if data.kind == "count" and (self.element == "f") == (data.element == "f"):
            first = data.start + run.offset // self.size
            return f"{first} + i" if count > 1 else str(first % (1 << 8 * self.size))
        if data.kind == "count" and count > LONGEST_LITERAL:
            return f"bits_of({data.start + run.offset // self.size} + i)"
        if data.kind == "literal" or count <= LONGEST_LITERAL:
            listed = self.listed(data.read(run.offset, min(run.size, len(data.literal) or run.size)))
            return listed.replace(f" % {count}]", "]")
        at = " + ".join([str(run.offset)] * (run.offset != 0) + ["i" if self.size == 1 else f"{self.size} * i"])
        at = f"({at}) % {data.period}" if data.period else at
        word = f"{data.kind}_word({data.start:#x}, {data.salt:#x}, {at})"
        if (data.keep, data.flip) != (ALL_BITS, 0):
            word = f"({word} & {data.keep:#x}) ^ {data.flip:#x}"
        return word if self.size == 4 else f"({word}) >> ({at}) % 4 * 8"

    def statements(self, step: Step) -> list[str]:
        pointer: Ref = step.arguments[0]
        lines = []
        for run in step.runs:
            terms, offset = self.variables.position(replace(pointer, offset=pointer.offset + run.start))
            count, first = run.size // self.size, offset // self.size
            index = " + ".join(terms + [str(first)] * (first != 0) + ["i"] * (count > 1)) or "0"
            place, value = f"{self.variables.name(pointer.object)}[{index}]", self.expected(run)
            if step.verb == "store":
                line = f"{place} = {value};"
            elif run.data.compared == ALL_BITS:
                line = f"compare({index}, {place}, {value});"
            else:
                bits = Data("literal", literal=run.data.compared.to_bytes(4, "little"))
                mask = self.listed(bits.read(run.offset, min(run.size, 4)))
                line = f"compare({index}, {place} & {mask}, ({value}) & {mask});"
            lines.append(f"for (size_t i = 0; i < {count}; i++) {line}" if count > 1 else line)
        return lines
