"""Owns what is stored: the ports, each row's key and format, and the one way to change a row."""
