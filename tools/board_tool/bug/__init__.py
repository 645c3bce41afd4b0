"""Turns a failing case into a short reproducer that was seen to fail.

command.py traces the case, and proof.py finds a reproducer that fails, has it reduced and confirms the result.
reducer.py tries the edits of edits.py and kernels.py, and target.py builds and runs each candidate. Before a candidate
runs, checks.py follows it on a model of OpenCL (model.py, accesses.py and memory.py), to make sure that a correct
driver would pass it.
"""
