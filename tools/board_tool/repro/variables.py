"""The C variables of a program's objects, and the definitions that its statements ask for."""

from __future__ import annotations

import heapq
import struct
from collections import Counter, defaultdict

from .data import C_TYPES
from .prototypes import TYPES
from .steps import POINTERS, Error, NoProgram, Object, Ref, Step, makers_in

MOST_PLAIN_NAMES = 8  # more of a kind become an array, which a loop can go through
LASTING_KINDS = ("context", "program", "queue", "kernel", "sub_device")


def c_string(text: str) -> str:
    plain = {ord("\\"): "\\\\", ord('"'): '\\"', ord("\n"): "\\n"}
    escaped = "".join(plain.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in text.encode())
    return '"' + escaped.replace("??", "?\\?").replace("??", "?\\?") + '"'


def array_slots(steps: list[Step], kinds: set[str]) -> dict[Object, int]:
    """An object takes the lowest slot that its thread no longer needs, so that repeated steps look alike."""
    last_use = {item: step for step in steps for item in step.makes + step.uses}
    threads = {(item, step.thread) for step in steps for item in step.makes + step.uses}
    shared = {item for item, count in Counter(item for item, _ in threads).items() if count > 1}
    free: dict[tuple[str, int], list[int]] = defaultdict(list)
    counts: Counter[str] = Counter()
    slots: dict[Object, int] = {}
    for step in sorted(steps, key=lambda step: step.thread):
        for made in [made for made in step.makes if made.kind in kinds]:
            if free[made.kind, step.thread]:
                slots[made] = heapq.heappop(free[made.kind, step.thread])
            else:
                slots[made] = counts[made.kind]
                counts[made.kind] += 1
        for item in set(step.makes + step.uses) - shared:
            if item in slots and last_use[item] is step and item.kind not in LASTING_KINDS:
                heapq.heappush(free[item.kind, step.thread], slots[item])
    return slots


class Variables:
    def __init__(self, steps: list[Step], element: str) -> None:
        self.element, self.element_size = C_TYPES[element], struct.calcsize(element)
        self.makers = makers_in(steps)
        self.used = {item for step in steps for item in step.uses}
        self.has_threads = any(step.thread for step in steps)
        self.devices = 1 + max((item.index for item in self.used if item.kind == "device"), default=0)
        self.features: set[str] = set()  # they choose among the lines of helpers.c
        self.definitions: dict[str, None] = {}  # lines for the top of the file, in order
        self.statics: dict[str, dict[str, int]] = defaultdict(dict)  # by type, with the length of an array
        by_kind: dict[str, list[Object]] = defaultdict(list)
        for made, maker in self.makers.items():
            if made in self.used or made is not maker.result:
                by_kind[made.kind].append(made)
        self.names = {
            made: f"{kind}{number}" if objects[1:] else kind
            for kind, objects in by_kind.items()
            for number, made in enumerate(objects, 1)
        }
        arrays = {kind for kind, objects in by_kind.items() if len(objects) > MOST_PLAIN_NAMES or kind == "sub_device"}
        self.slots = array_slots(steps, arrays)
        self.local: set[Object] = set()  # those that are declared where they are made

    def type_of(self, item: Object) -> str:
        if item.kind not in (*TYPES, *POINTERS):
            raise NoProgram("this version of the tool does not know a kind of object that the case makes")
        return TYPES.get(item.kind, f"{self.element} *")

    def static(self, c_type: str, name: str, length: int = 0) -> str:
        self.statics[c_type][name] = max(length, self.statics[c_type].get(name, 0))
        return name

    def name(self, item: Object, suffix: str = "", c_type: str = "") -> str:
        """With a suffix, a variable that goes with the object."""
        if item.kind in ("device", "platform"):
            return f"devices[{item.index}]" if item.kind == "device" and self.devices > 1 else item.kind
        c_type = c_type or self.type_of(item)
        if item in self.slots:
            return f"{self.static(c_type, f'{item.kind}s{suffix}', self.slots[item] + 1)}[{self.slots[item]}]"
        # The C library has a pipe().
        name = self.names.get(item, item.kind).replace("pipe", "cl_pipe") + suffix
        return name if item in self.local and not suffix else self.static(c_type, name)

    def can_be_local(self, item: Object) -> bool:
        return item not in self.slots and not self.has_threads

    def assignment(self, item: Object) -> str:
        """What stands before the expression that makes an object."""
        if item not in self.used:
            return ""
        if not self.can_be_local(item):
            return f"{self.name(item)} = "
        self.local.add(item)
        return f"{self.type_of(item)} {self.name(item)} = ".replace("* ", "*")

    def position(self, ref: Ref) -> tuple[list[str], int]:
        """A pointer's offset: terms in elements, and bytes. Another driver maps an image with other pitches."""
        terms, offset = [], ref.offset
        pitches = self.makers[ref.object].pitches if ref.object in self.makers else ()
        for pitch, suffix in zip(reversed(pitches), ("_slice", "_row")):
            if 0 < pitch <= offset:
                in_elements = f" / {self.element_size}" * (self.element_size > 1)
                terms.append(f"{offset // pitch} * {self.name(ref.object, suffix, 'size_t')}{in_elements}")
                offset %= pitch
        return terms, offset

    def value(self, ref: Ref) -> str:
        if "descriptor" in ref.form:
            descriptor = self.name(ref.object, "_fd", "int")
            return f"&{descriptor}" if ref.form.startswith("&") else f"dup({descriptor})"
        terms, offset = self.position(ref)
        start = " + ".join(["&" * bool(ref.form) + self.name(ref.object), *terms])
        if offset % self.element_size != 0:
            return f"(cl_uchar *)({start}) + {offset}" if terms else f"(cl_uchar *){start} + {offset}"
        return f"{start} + {offset // self.element_size}" if offset else start

    def define(self, name: str, value: str) -> str:
        self.definitions[f"#define {name} {value}"] = None
        return name

    def error(self, error: Error) -> str:
        if error.name and error.value < -1000:
            self.define(error.name, f"({error.value})")
        return error.name or str(error.value)

    def declarations(self) -> list[str]:
        lines = []
        for c_type, names in self.statics.items():
            base, star, _ = c_type.partition("*")
            listed = ", ".join(star + name + f"[{length}]" * (length != 0) for name, length in names.items())
            lines.append(f"static {base.strip()} {listed};")
        return lines
