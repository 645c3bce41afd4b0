"""Cutting C or OpenCL C down to the definitions that some names need."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

NO_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
WORD = re.compile(r"\b[A-Za-z_]\w*")
CONDITION = re.compile(r"#\s*(if|el|endif)")


def words_in(text: str) -> set[str]:
    return set(WORD.findall(NO_CODE.sub(" ", text)))


@dataclass(eq=False)
class Definition:
    lines: list[str]  # with the comment above it
    code: str

    @property
    def is_instance(self) -> bool:
        """A macro that is used at the top level, to define kernels."""
        return re.match(r"[A-Z][A-Z0-9_]*\(", self.code) is not None

    @cached_property
    def words(self) -> set[str]:
        return words_in(self.code)

    @property
    def is_kernel(self) -> bool:
        return self.is_instance or ("kernel" in self.words and "void" in self.words and self.code[0] != "#")

    @cached_property
    def names(self) -> set[str]:
        """Empty for what stays in any case, such as a pragma."""
        code = re.sub(r"__attribute__\(\(.*?\)\)+", "", self.code)
        if code.startswith("#"):
            return set(re.findall(r"^#\s*(?:define|undef) (\w+)", code))
        if self.is_instance:
            return set(re.findall(r"^\w+\((\w+)", code))
        if code.startswith("enum"):
            return words_in(code) - {"enum"}
        if code.startswith(("typedef", "struct")) and not code.endswith(");"):
            return {*re.findall(r"^(?:typedef )?struct (\w+)", code), *re.findall(r"(\w+)\s*;$", code)}
        head = re.split(r"[(=;{]", re.sub(r"\[.*?\]", "", code))[0]
        return {word for part in head.split(",") for word in WORD.findall(part)[-1:]}


def definitions_in(source: list[str]) -> list[Definition]:
    found = []
    lines: list[str] = []
    for line in source:
        lines.append(line)
        code = NO_CODE.sub(" ", "\n".join(lines)).strip()
        if not code and not line.strip():
            lines = []
        if not code or line.endswith("\\") or "/*" in code:
            continue
        balanced = code.count("{") == code.count("}") and code.count("(") == code.count(")")
        made = Definition(lines, code)
        if code.startswith("#") or (balanced and (code.endswith((";", "}")) or made.is_instance)):
            found.append(made)
            lines = []
    return found


def needed_definitions(definitions: list[Definition], wanted: Iterable[str]) -> list[Definition]:
    names = set(wanted)
    kept: set[Definition] = set()
    while more := [one for one in definitions if one not in kept and (not one.names or one.names & names)]:
        kept.update(more)
        names.update(*(definition.words for definition in more))
    left: list[Definition] = []
    for definition in [one for one in definitions if one in kept]:
        left.append(definition)
        if definition.code.startswith("#endif"):
            drop_if_empty(left)
    return left


def source_for(source: Iterable[str], kernels: set[str]) -> tuple[str, ...]:
    """What these kernels need of a program's source; all of it if one is not found, as when a macro pastes its name."""
    definitions = definitions_in(list(source))
    if not kernels <= {name for definition in definitions if definition.is_kernel for name in definition.names}:
        return tuple(source)
    return tuple(line for definition in needed_definitions(definitions, kernels) for line in definition.lines)


def drop_if_empty(left: list[Definition]) -> None:
    """Takes the conditional that has just ended off the list, if nothing is left between its lines."""
    for start in reversed(range(len(left) - 1)):
        match = CONDITION.match(left[start].code)
        if match is None or match[1] == "endif":
            return
        if match[1] == "if":
            del left[start:]
            return


def indented(source: Iterable[str]) -> Iterator[str]:
    """The program embeds its kernels without their indentation, and with empty lines in place of comments."""
    depth = 0
    for line in filter(str.strip, source):
        yield "  " * (depth - line.lstrip().startswith("}")) + line.lstrip()
        depth += line.count("{") - line.count("}")
