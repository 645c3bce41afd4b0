"""Writes the host's blocks of memory, its stores and its comparisons as C, in the element type that suits the data."""

from __future__ import annotations

import struct
from dataclasses import replace

from .data import ALL_BITS, Data, Segment
from .images import images_in
from .steps import NoReproducer, Ref, Step
from .variables import Variables

LONGEST_LITERAL = 8  # up to so many elements are written out as numbers
LARGEST_STATIC = 16 << 20  # a block of more bytes comes from the heap
PAGE = 4096


def has_whole_elements(steps: list[Step], size: int) -> bool:
    """Whether all that the host stores and compares consists of whole elements of this size."""
    numbers = []
    for step in steps:
        if step.operation == "guards":
            return size == 1
        if step.operation == "host":
            numbers.append(step.arguments[1] if isinstance(step.arguments[1], int) else 0)
        elif step.operation == "clEnqueueMapBuffer":
            numbers.append(step.parameters["source_origin"])
        for segment in step.segments:
            numbers += [step.arguments[0].offset + segment.start, segment.size, segment.offset]
            numbers += [segment.data.period, len(segment.data.literal)]
    return all(number % size == 0 for number in numbers)


def common_channel_type(steps: list[Step]) -> str:
    """The channel type that all images share, as a format character.

    It is a byte if they differ, and a 32-bit word if there are no images.
    """
    elements = {image.element or "B" for image in images_in(steps)} or {"I"}
    return elements.pop() if len(elements) == 1 else "B"


def element_types_of(steps: list[Step]) -> tuple[str, str]:
    """Returns the type that holds the data and the type in which it is printed, as format characters.

    They differ for floats, since only an integer can safely hold and compare arbitrary bits.
    """
    counting_types = {
        segment.data.element for step in steps for segment in step.segments if segment.data.kind == "count"
    }
    shown = min(counting_types) if counting_types else common_channel_type(steps)
    if has_whole_elements(steps, struct.calcsize(shown)) and not counting_types - {shown}:
        all_count = all(segment.data.kind == "count" for step in steps for segment in step.segments)
        return shown if shown == "f" and all_count else {"f": "I", "e": "H"}.get(shown, shown), shown
    if counting_types:
        raise NoReproducer("the data does not consist of whole elements")
    return "B", "B"


class HostMemory:
    def __init__(self, steps: list[Step], variables: Variables, element: str, in_loop: bool) -> None:
        self.variables, self.element, self.element_size = variables, element, variables.element_size
        # These blocks cannot be static arrays: they have guard bytes or special pages, or they are the storage of an
        # object that each round of a loop creates anew.
        self.heap_blocks = {
            block
            for step in steps
            if step.operation in ("guards", "pages")
            or (in_loop and step.result and "CL_MEM_COPY_HOST_PTR" not in step.flags)
            for block in step.used_of_kind("host")
        }

    def allocation(self, step: Step) -> list[str]:
        """The statements that allocate a host block; there are none if it becomes a static array.

        `skew` is the block's offset from a page boundary. If it is `any`, the alignment of an array is enough.
        """
        block, (size, skew), variables = step.creates[0], step.arguments[:2], self.variables
        if block not in variables.used:
            return []
        if "stack" in step.arguments:
            return [f"{variables.assignment(block)}ON_STACK({size});"]
        if skew not in (0, "any") or size > LARGEST_STATIC or block in self.heap_blocks or block in variables.slots:
            return [f"{variables.assignment(block)}host_block({size}, {0 if skew == 'any' else skew});"]
        variables.local_objects.add(block)
        aligned = f"_Alignas({PAGE}) " * (skew == 0)
        variables.declare_static(
            aligned + variables.element, variables.name(block), max(-(-size // self.element_size), 1)
        )
        return []

    def literal_element(self, content: bytes) -> str:
        """A C expression for element `i` of these bytes, repeated without end."""
        numbers = struct.unpack(f"<{len(content) // self.element_size}{self.element.upper()}", content)
        texts = [f"{number:#x}" if number > 9 else str(number) for number in numbers]
        if len(set(texts)) == 1:
            return texts[0]
        return f"(cl_uint[]){{{', '.join(texts)}}}[i % {len(texts)}]"

    def element_expression(self, segment: Segment) -> str:
        """A C expression for element `i` of the segment."""
        data, count = segment.data, segment.size // self.element_size
        if data.kind == "count" and (self.element == "f") == (data.element == "f"):
            first = data.start + segment.offset // self.element_size
            return f"{first} + i" if count > 1 else str(first % (1 << 8 * self.element_size))
        if data.kind == "count" and count > LONGEST_LITERAL:
            return f"bits_of({data.start + segment.offset // self.element_size} + i)"
        if data.kind == "literal" or count <= LONGEST_LITERAL:
            expression = self.literal_element(
                data.read(segment.offset, min(segment.size, len(data.literal) or segment.size))
            )
            return expression.replace(f" % {count}]", "]")
        at = " + ".join(
            [str(segment.offset)] * (segment.offset != 0)
            + ["i" if self.element_size == 1 else f"{self.element_size} * i"]
        )
        at = f"({at}) % {data.period}" if data.period else at
        word = f"{data.kind}_word({data.start:#x}, {data.salt:#x}, {at})"
        if (data.keep, data.flip) != (ALL_BITS, 0):
            word = f"({word} & {data.keep:#x}) ^ {data.flip:#x}"
        return word if self.element_size == 4 else f"({word}) >> ({at}) % 4 * 8"

    def statements(self, step: Step) -> list[str]:
        """A `store` or `compare` step as C, with one statement for each segment."""
        pointer: Ref = step.arguments[0]
        lines = []
        for segment in step.segments:
            terms, offset = self.variables.offset_terms(replace(pointer, offset=pointer.offset + segment.start))
            count, first = segment.size // self.element_size, offset // self.element_size
            index = " + ".join(terms + [str(first)] * (first != 0) + ["i"] * (count > 1)) or "0"
            element, value = f"{self.variables.name(pointer.object)}[{index}]", self.element_expression(segment)
            if step.operation == "store":
                line = f"{element} = {value};"
            elif segment.data.compared == ALL_BITS:
                line = f"compare({index}, {element}, {value});"
            else:
                bits = Data("literal", literal=segment.data.compared.to_bytes(4, "little"))
                mask = self.literal_element(bits.read(segment.offset, min(segment.size, 4)))
                line = f"compare({index}, {element} & {mask}, ({value}) & {mask});"
            lines.append(f"for (size_t i = 0; i < {count}; i++) {line}" if count > 1 else line)
        return lines
