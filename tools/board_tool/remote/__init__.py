"""Running programs on a board, over SSH, adb or a serial console."""
