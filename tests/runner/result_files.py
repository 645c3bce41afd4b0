"""What the tests of --output and --resume share."""

import re


def on_stdout(path):
    """The lines of a result file that stdout gets too."""
    return re.sub(r"^# (call|traits): .*\n", "", path.read_text(), flags=re.MULTILINE)


def cut_after(path, text, tail=b""):
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.index(text.encode()) + len(text)] + tail)
