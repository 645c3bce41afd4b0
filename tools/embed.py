"""Turn the kernels, and optionally a kernel binary, into a C++ header and one file for offline compilers."""

import argparse
import re
from pathlib import Path


def literal(data: bytes) -> str:
    escaped = [chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}" for byte in data]
    rows = ["".join(escaped[start : start + 100]) for start in range(0, len(escaped), 100)]
    return "\n".join(f'    "{row}"' for row in rows or [""])


def compact(source: bytes) -> bytes:
    """Without comments and indentation, and with the same line numbers."""
    return re.sub(rb"(?m)^ +| *//.*| +(?=\\$)", b"", source)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("header", type=Path)
    parser.add_argument("joined", type=Path)
    parser.add_argument("kernels", type=Path, nargs="+")
    parser.add_argument("--binary", type=Path)
    arguments = parser.parse_args()

    sources = {path.stem: path.read_bytes() for path in arguments.kernels}
    arguments.joined.write_bytes(b"".join(sources.values()))
    sources = {name: compact(source) for name, source in sources.items()}
    sources["kernel_binary"] = arguments.binary.read_bytes() if arguments.binary else b""
    arrays = "".join(f"alignas(64) constexpr char {name}[] =\n{literal(data)};\n" for name, data in sources.items())
    arguments.header.write_text(f"#pragma once\nnamespace embedded {{\n{arrays}}}\n")


if __name__ == "__main__":
    main()
