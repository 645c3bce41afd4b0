"""From a failed case to a short program that was seen to fail. reducer.py tries the edits that model.py allows."""
