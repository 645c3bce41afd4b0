"""Brings a file back from the board. Each function gives its content, or else says why not."""

from __future__ import annotations

import base64
import gzip
import re
import zlib

from ..status import NoAnswer, say
from .shell import Shell
from .upload import MOST_FAILURES_IN_A_ROW, md5

BLOCK = 512
MOST_BLOCKS = 32


def unpacked(text: str) -> bytes | str:
    """Decodes the output of `gzip | base64`. The CRC and the length in it show any damage."""
    try:
        if packed := base64.b64decode(text.replace(" ", ""), validate=True):
            return gzip.decompress(packed)
    except (ValueError, OSError, EOFError, zlib.error):
        pass
    return text[:200] or "nothing came"


def download_pieces(shell: Shell, path: str, size: int) -> bytes | str:
    data, blocks, failures = bytearray(), MOST_BLOCKS, 0
    while len(data) < size:
        # The number comes back too, in case the command was garbled.
        first = len(data) // BLOCK
        read = f"n={first}; echo $n; dd bs={BLOCK} skip=$n count={blocks} <{path} 2>/dev/null | gzip -c | base64"
        number, _, text = shell.ask(read, characters=2 * BLOCK * blocks).partition(" ")
        piece = unpacked(text)
        if isinstance(piece, bytes) and (number, len(piece)) == (str(first), min(BLOCK * blocks, size - len(data))):
            data, failures = data + piece, 0
            continue
        blocks, failures = max(blocks // 2, 1), failures + 1
        if failures == MOST_FAILURES_IN_A_ROW:
            return f"it fails its checksum at byte {len(data)}: {text[:200]}"
        say(f"a piece came back damaged; going on with pieces of {BLOCK * blocks} bytes")
    return bytes(data)


def download(shell: Shell, path: str) -> bytes | str:
    try:
        for _ in range(3):
            trouble = shell.ask(f"wc -c <{path} && md5sum <{path}")
            if facts := re.fullmatch(r"(\d+) ([0-9a-f]{32}) -", trouble):
                say(f"fetching {path} ({int(facts[1]) // 1024} KiB)")
                if isinstance(data := download_pieces(shell, path, int(facts[1])), str) or md5(data) == facts[2]:
                    return data
                trouble = "it fails its MD5 sum"
    except NoAnswer as error:
        return str(error)
    return trouble
