"""From a trace to a C program that shows one failure: trace, parser, failing, program."""
