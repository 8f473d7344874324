"""Owns triggers: accepts them, and records how their delivery ended."""
