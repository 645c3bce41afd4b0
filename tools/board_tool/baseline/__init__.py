"""The `baseline` command, and the expectation files that it reads and writes."""
