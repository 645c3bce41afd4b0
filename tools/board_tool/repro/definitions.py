"""Cuts a C or OpenCL C source down to the definitions that some names need."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*")
CONDITION = re.compile(r"#\s*(if|el|endif)")


def identifiers_in(text: str) -> set[str]:
    return set(IDENTIFIER.findall(COMMENT_OR_STRING.sub(" ", text)))


@dataclass(eq=False)
class Definition:
    """One item at the top level of a source: a function, a type, a variable or a preprocessor line."""

    lines: list[str]  # its source, with the comment above it
    code: str  # the same without comments and strings

    @property
    def is_macro_call(self) -> bool:
        """Whether this is the use of a macro at the top level, which is how our sources define similar kernels."""
        return re.match(r"[A-Z][A-Z0-9_]*\(", self.code) is not None

    @cached_property
    def identifiers(self) -> set[str]:
        return identifiers_in(self.code)

    @property
    def is_kernel(self) -> bool:
        return self.is_macro_call or (
            "kernel" in self.identifiers and "void" in self.identifiers and self.code[0] != "#"
        )

    @cached_property
    def names(self) -> set[str]:
        """The names that this defines. Something that defines none, such as a pragma, is always kept."""
        code = re.sub(r"__attribute__\(\(.*?\)\)+", "", self.code)
        if code.startswith("#"):
            return set(re.findall(r"^#\s*(?:define|undef) (\w+)", code))
        if self.is_macro_call:
            return set(re.findall(r"^\w+\((\w+)", code))
        if code.startswith("enum"):
            return identifiers_in(code) - {"enum"}
        if code.startswith(("typedef", "struct")) and not code.endswith(");"):
            return {*re.findall(r"^(?:typedef )?struct (\w+)", code), *re.findall(r"(\w+)\s*;$", code)}
        head = re.split(r"[(=;{]", re.sub(r"\[.*?\]", "", code))[0]
        return {word for part in head.split(",") for word in IDENTIFIER.findall(part)[-1:]}


def definitions_in(source: list[str]) -> list[Definition]:
    found = []
    lines: list[str] = []
    for line in source:
        lines.append(line)
        code = COMMENT_OR_STRING.sub(" ", "\n".join(lines)).strip()
        if not code and not line.strip():
            lines = []
        if not code or line.endswith("\\") or "/*" in code:
            continue
        balanced = code.count("{") == code.count("}") and code.count("(") == code.count(")")
        definition = Definition(lines, code)
        if code.startswith("#") or (balanced and (code.endswith((";", "}")) or definition.is_macro_call)):
            found.append(definition)
            lines = []
    return found


def needed_definitions(definitions: list[Definition], wanted: Iterable[str]) -> list[Definition]:
    """The definitions of the wanted names and of all that those use, in the order of the source."""
    names = set(wanted)
    kept: set[Definition] = set()

    def is_needed(item: Definition) -> bool:
        """A word that ends in an underscore is the start of names that a macro pastes together."""
        return not item.names or any(name in names or name.rpartition("_")[0] + "_" in names for name in item.names)

    while newly_needed := [item for item in definitions if item not in kept and is_needed(item)]:
        kept.update(newly_needed)
        names.update(*(definition.identifiers for definition in newly_needed))
    in_order: list[Definition] = []
    for definition in [item for item in definitions if item in kept]:
        in_order.append(definition)
        if definition.code.startswith("#endif"):
            drop_empty_conditional(in_order)
    return in_order


def source_of_kernels(source: Iterable[str], kernels: set[str]) -> tuple[str, ...]:
    """The part of an OpenCL program's source that these kernels need.

    That is all of it if a kernel is not found, as when a macro pastes its name together.
    """
    definitions = definitions_in(list(source))
    if not kernels <= {name for definition in definitions if definition.is_kernel for name in definition.names}:
        return tuple(source)
    return tuple(line for definition in needed_definitions(definitions, kernels) for line in definition.lines)


def drop_empty_conditional(definitions: list[Definition]) -> None:
    """Removes the #if block at the end of the list if only its own preprocessor lines remain of it."""
    for start in reversed(range(len(definitions) - 1)):
        match = CONDITION.match(definitions[start].code)
        if match is None or match[1] == "endif":
            return
        if match[1] == "if":
            del definitions[start:]
            return


def reindented(source: Iterable[str]) -> Iterator[str]:
    """A kernel source with indentation and without empty lines.

    clmemtest embeds its kernels with no indentation, and with empty lines in place of comments.
    """
    depth = 0
    for line in filter(str.strip, source):
        yield "  " * (depth - line.lstrip().startswith("}")) + line.lstrip()
        depth += line.count("{") - line.count("}")
