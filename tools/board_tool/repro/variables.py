"""The C variables for a reproducer's objects, and the definitions that its statements need."""

from __future__ import annotations

import heapq
import struct
from collections import Counter, defaultdict

from .data import C_TYPES
from .prototypes import HANDLE_TYPES
from .steps import POINTERS, Error, NoReproducer, Object, Ref, Step, creators_in

MOST_SINGLE_VARIABLES = 8  # more objects of one kind become an array, which a loop can go through
KINDS_WITHOUT_SLOT_REUSE = ("context", "program", "queue", "kernel", "sub_device")


def c_string(text: str) -> str:
    """The text as a C string literal, in ASCII and without trigraphs."""
    plain = {ord("\\"): "\\\\", ord('"'): '\\"', ord("\n"): "\\n"}
    escaped = "".join(plain.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in text.encode())
    return '"' + escaped.replace("??", "?\\?").replace("??", "?\\?") + '"'


def array_slots(steps: list[Step], kinds: set[str]) -> dict[Object, int]:
    """Gives each object of these kinds an index in the array for its kind.

    An object takes the lowest index that its thread no longer needs, so that repeated steps look alike and can become a
    loop.
    """
    last_use = {item: step for step in steps for item in step.creates + step.uses}
    threads = {(item, step.thread) for step in steps for item in step.creates + step.uses}
    shared = {item for item, count in Counter(item for item, _ in threads).items() if count > 1}
    free: dict[tuple[str, int], list[int]] = defaultdict(list)
    counts: Counter[str] = Counter()
    slots: dict[Object, int] = {}
    for step in sorted(steps, key=lambda step: step.thread):
        for created in [created for created in step.creates if created.kind in kinds]:
            if free[created.kind, step.thread]:
                slots[created] = heapq.heappop(free[created.kind, step.thread])
            else:
                slots[created] = counts[created.kind]
                counts[created.kind] += 1
        for item in set(step.creates + step.uses) - shared:
            if item in slots and last_use[item] is step and item.kind not in KINDS_WITHOUT_SLOT_REUSE:
                heapq.heappush(free[item.kind, step.thread], slots[item])
    return slots


class Variables:
    def __init__(self, steps: list[Step], element: str) -> None:
        self.element, self.element_size = C_TYPES[element], struct.calcsize(element)
        self.creators = creators_in(steps)
        self.used = {item for step in steps for item in step.uses}
        self.has_threads = any(step.thread for step in steps)
        self.device_count = 1 + max((item.index for item in self.used if item.kind == "device"), default=0)
        self.conditions: set[str] = set()  # these select among the conditional lines of helpers.c
        self.definitions: dict[str, None] = {}  # lines for the top of the file, in order
        # The static variables by type and name, each with its length if it is an array.
        self.statics: dict[str, dict[str, int]] = defaultdict(dict)
        by_kind: dict[str, list[Object]] = defaultdict(list)
        for created, creator in self.creators.items():
            if created in self.used or created is not creator.result:
                by_kind[created.kind].append(created)
        self.names = {
            created: f"{kind}{number}" if objects[1:] else kind
            for kind, objects in by_kind.items()
            for number, created in enumerate(objects, 1)
        }
        arrays = {
            kind for kind, objects in by_kind.items() if len(objects) > MOST_SINGLE_VARIABLES or kind == "sub_device"
        }
        self.slots = array_slots(steps, arrays)
        self.local_objects: set[Object] = set()  # those whose variable is declared where they are created

    def type_of(self, item: Object) -> str:
        if item.kind not in (*HANDLE_TYPES, *POINTERS):
            raise NoReproducer("this version of the tool does not know a kind of object that the case makes")
        return HANDLE_TYPES.get(item.kind, f"{self.element} *")

    def declare_static(self, c_type: str, name: str, length: int = 0) -> str:
        """Declares a static variable, or an array of at least `length` elements, and returns its name."""
        self.statics[c_type][name] = max(length, self.statics[c_type].get(name, 0))
        return name

    def name(self, item: Object, suffix: str = "", c_type: str = "") -> str:
        """The C name of an object's variable. With a suffix, that of a related variable, such as its row pitch."""
        if item.kind in ("device", "platform"):
            return f"devices[{item.index}]" if item.kind == "device" and self.device_count > 1 else item.kind
        c_type = c_type or self.type_of(item)
        if item in self.slots:
            return f"{self.declare_static(c_type, f'{item.kind}s{suffix}', self.slots[item] + 1)}[{self.slots[item]}]"
        # A variable cannot be called `pipe`, since the C library has a function of that name.
        name = self.names.get(item, item.kind).replace("pipe", "cl_pipe") + suffix
        return name if item in self.local_objects and not suffix else self.declare_static(c_type, name)

    def can_be_local(self, item: Object) -> bool:
        return item not in self.slots and not self.has_threads

    def assignment(self, item: Object) -> str:
        """The C text before the expression that creates an object, such as `cl_mem buffer = `."""
        if item not in self.used:
            return ""
        if not self.can_be_local(item):
            return f"{self.name(item)} = "
        self.local_objects.add(item)
        return f"{self.type_of(item)} {self.name(item)} = ".replace("* ", "*")

    def offset_terms(self, ref: Ref) -> tuple[list[str], int]:
        """Splits a pointer's offset into C terms that count elements, and a remainder in bytes.

        The terms are the rows and slices of a mapped image. They use the pitches that the reproducer gets at run time,
        since another driver may map the image with other pitches.
        """
        terms, offset = [], ref.offset
        pitches = self.creators[ref.object].pitches if ref.object in self.creators else ()
        for pitch, suffix in zip(reversed(pitches), ("_slice", "_row")):
            if 0 < pitch <= offset:
                in_elements = f" / {self.element_size}" * (self.element_size > 1)
                terms.append(f"{offset // pitch} * {self.name(ref.object, suffix, 'size_t')}{in_elements}")
                offset %= pitch
        return terms, offset

    def value(self, ref: Ref) -> str:
        """The reference as a C expression."""
        if "descriptor" in ref.form:
            descriptor = self.name(ref.object, "_fd", "int")
            return f"&{descriptor}" if ref.form.startswith("&") else f"dup({descriptor})"
        terms, offset = self.offset_terms(ref)
        start = " + ".join(["&" * bool(ref.form) + self.name(ref.object), *terms])
        if offset % self.element_size != 0:
            return f"(cl_uchar *)({start}) + {offset}" if terms else f"(cl_uchar *){start} + {offset}"
        return f"{start} + {offset // self.element_size}" if offset else start

    def define(self, name: str, value: str) -> str:
        """Adds a #define to the file, and returns its name."""
        self.definitions[f"#define {name} {value}"] = None
        return name

    def error(self, error: Error) -> str:
        """An error code as C. The code of an extension also gets a #define."""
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
