"""A program's variables and definitions, gathered while its statements are written."""

from __future__ import annotations

from collections import Counter, defaultdict

from .prototypes import type_of
from .steps import Argument, Cannot, Error, Step, Thing

MOST_PLAIN_NAMES = 12  # more of a kind become an array, which a loop can go through
KINDS = ("random", "address", "walking")
ALL_BITS = 0xFFFFFFFF


def c_string(text: str) -> str:
    plain = {ord("\\"): "\\\\", ord('"'): '\\"', ord("\n"): "\\n"}
    escaped = "".join(plain.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in text.encode())
    return '"' + escaped.replace("??", "?\\?").replace("??", "?\\?") + '"'


class Names:
    def __init__(self, steps: list[Step]) -> None:
        self.features: set[str] = set()
        self.definitions: dict[str, None] = {}  # lines for the top of the file, in order
        self.variables: dict[str, dict[str, int]] = defaultdict(dict)  # by type, with the length of an array
        self.patterns: dict[tuple[int, ...], int] = {}
        self.indices: dict[str, dict[str, int]] = {}
        self.pitches: dict[Thing, tuple[int, int]] = {}
        watches = [step.things[0] for step in steps if step.verb == "clSetMemObjectDestructorCallback"]
        self.callbacks = Counter(watches)
        self.callbacks_set: Counter[Thing] = Counter()
        made: dict[str, dict[str, None]] = defaultdict(dict)
        for step in sorted(steps, key=lambda step: step.thread):
            for thing in step.made:
                made[thing.kind][thing.name] = None
        for kind, names in made.items():
            if len(names) > MOST_PLAIN_NAMES or kind == "subdevice":
                # The messages of a run name memory by its number.
                numbered = kind in ("buffer", "image", "sub") and all(Thing(name).number < 10000 for name in names)
                self.indices[kind] = {name: Thing(name).number if numbered else i for i, name in enumerate(names)}
        if any(thing.kind == "device" and thing.number != 0 for step in steps for thing in step.things):
            self.features.add("devices")

    def declare(self, c_type: str, name: str, length: int = 0) -> str:
        self.variables[c_type][name] = length
        return name

    def of(self, thing: Thing, suffix: str = "", c_type: str = "") -> str:
        """With a suffix, a variable that goes with the thing."""
        if thing.maker is None:
            several = thing.kind == "device" and "devices" in self.features
            return f"device[{thing.number}]" if several else thing.kind
        c_type = c_type or type_of(thing)
        if indices := self.indices.get(thing.kind):
            array = self.declare(c_type, f"{thing.kind.rstrip('_')}s{suffix}", max(indices.values()) + 1)
            return f"{array}[{indices[thing.name]}]"
        return self.declare(c_type, thing.name + suffix)

    def calls(self, thing: Thing) -> str:
        """What the thing's callback counts in."""
        return self.of(thing, "_calls", "int")

    def value(self, argument: Argument) -> str:
        """An object, a pointer, or a word as it stands."""
        thing, offset = argument.thing, argument.offset
        if argument.text == "unknown":
            raise Cannot("the case uses a handle or a pointer that the trace cannot name")
        if thing is None:
            return argument.text
        if "descriptor" in argument.text:
            descriptor = self.of(thing, "_fd", "int")
            return f"&{descriptor}" if argument.text.startswith("&") else f"dup({descriptor})"
        terms = ["&" * argument.text.startswith("&") + self.of(thing)]
        # Another driver maps an image with other pitches.
        for pitch, suffix in zip(reversed(self.pitches.get(thing, ())), ("_slice", "_row")):
            if pitch != 0 and offset >= pitch:
                terms.append(f"{offset // pitch} * {self.of(thing, suffix, 'size_t')}")
                offset %= pitch
        return " + ".join(terms + [str(offset)] * (offset != 0))

    def error(self, error: Error) -> str:
        if error.name and error.value < -1000:
            self.define(error.name, f"({error.value})")
        return error.name or str(error.value)

    def define(self, name: str, value: str) -> str:
        self.definitions[f"#define {name} {value}"] = None
        return name

    def pattern(self, data: list[Argument], size: int) -> str:
        """Takes the DATA of a trace, and gives the last two arguments of store() and compare()."""
        if data[0].text not in KINDS:
            raise Cannot(f"this version of the tool does not know the pattern '{data[0].text}'")
        start, salt, keep, flip, compared, offset, period = (field.number for field in data[1:])
        key = (start, salt, keep, flip, compared, period, KINDS.index(data[0].text))
        needs = {"keep": (keep, flip) != (ALL_BITS, 0), "compared": compared != ALL_BITS, "period": period != 0}
        needs.update(kind=key[-1] != 0, laps=offset + size > 1 << 34)
        self.features.update(feature for feature, needed in needs.items() if needed)
        return f"&pattern[{self.patterns.setdefault(key, len(self.patterns))}], {offset}"

    def pattern_table(self) -> list[str]:
        if not self.patterns:
            return []
        fields = ("start", "salt", "keep", "flip", "compared", "period", "kind")
        used = [i for i, name in enumerate(fields) if i < 2 or name.replace("flip", "keep") in self.features]

        def value(key: tuple[int, ...], i: int) -> str:
            return (
                KINDS[key[i]].upper()
                if fields[i] == "kind"
                else f"{key[i]:#x}"
                if key[i] > 9 and i < 5
                else str(key[i])
            )

        rows = ", ".join("{" + ",\0".join(value(key, i) for i in used) + "}" for key in self.patterns)
        table = (
            f"static const struct pattern {{ cl_uint {', '.join(fields[i] for i in used)}; }} pattern[] = {{{rows}}};"
        )
        return ["enum { RANDOM, ADDRESS, WALKING };"] * ("kind" in self.features) + [table]

    def declarations(self) -> list[str]:
        lines = []
        for c_type, names in self.variables.items():
            base, star, _ = c_type.partition("*")
            listed = ", ".join(star + name + f"[{length}]" * (length != 0) for name, length in names.items())
            lines.append(f"static {base.strip()} {listed};")
        return lines
