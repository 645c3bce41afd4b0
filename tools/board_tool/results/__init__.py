"""Reads what the program printed into typed records. No other package parses its lines."""
