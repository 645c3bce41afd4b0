"""The host side of clmemtest: see docs/boards.md."""
