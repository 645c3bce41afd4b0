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
    parser.add_argument("--later", type=Path, action="append", default=[], help="a file that is only built by itself")
    arguments = parser.parse_args()

    joined = b"".join(path.read_bytes() for path in arguments.kernels)
    arguments.joined.write_bytes(joined)
    arrays = {path.stem: compact(path.read_bytes()) for path in arguments.kernels + arguments.later}
    arrays["kernel_binary"] = arguments.binary.read_bytes() if arguments.binary else b""
    names = ", ".join(f'"{name}"' for name in re.findall(r"\b\w+_v\d+\b", compact(joined).decode()))
    sources = ", ".join(path.stem for path in arguments.kernels)
    lines = [f"alignas(64) inline constexpr char {name}[] =\n{literal(data)};" for name, data in arrays.items()]
    lines += [
        f"inline constexpr const char* portable_kernels[] = {{{names}}};",
        f"inline constexpr const char* portable_sources[] = {{{sources}}};",
    ]
    arguments.header.write_text("\n".join(["#pragma once", "namespace embedded {", *lines, "}", ""]))


if __name__ == "__main__":
    main()
