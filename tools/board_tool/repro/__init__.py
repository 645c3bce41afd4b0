"""Turns a trace into a reproducer: a C program that shows one failure without clmemtest.

trace.py finds the lines of a failed case, and parser.py turns them into the steps of steps.py. reproducer.py selects
the steps that lead to the failure, and c_file.py writes them as C. Most other modules write one part of that C.
"""
