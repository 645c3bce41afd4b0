"""Where the command that pip installs starts."""

import sys

from .cli import main


def launch() -> None:
    sys.exit(main(sys.argv[1:]))


if __name__ == "__main__":
    launch()
