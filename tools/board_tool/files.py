"""Output files: none may be an input too, and none is left half written."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .status import BadInput


def identity(name: str) -> object:
    """The same for all names of a file: through links, hard ones too, and before it exists."""
    try:
        status = os.fstat(0) if name == "-" else os.stat(name)
    except OSError:
        return os.path.realpath(name)
    return status.st_dev, status.st_ino


def protect(inputs: Iterable[str], outputs: Iterable[tuple[str, str | None]]) -> None:
    """Refuses an output that is also an input or another output. Each output comes with the option that names it."""
    taken = {identity(name): name for name in inputs}
    for option, name in outputs:
        if name is None or name == os.devnull:
            continue
        if (file := identity(os.path.join(".", name))) in taken:
            raise BadInput(f"{option} would overwrite '{taken[file]}'")
        taken[file] = name


def save(name: str, content: bytes) -> None:
    """Replaces an existing file in one step, so that a full disk leaves it as it was."""
    path = Path(os.path.realpath(name))
    if not Path(name).is_file() or not os.access(path.parent, os.W_OK) or not os.access(path, os.W_OK):
        Path(name).write_bytes(content)
        return
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".board") as folder:
        new = Path(folder, path.name)
        new.write_bytes(content)
        shutil.copymode(path, new)
        new.replace(path)
