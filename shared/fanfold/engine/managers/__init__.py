"""Owns users' own process managers.

An instance is one row. Each result on its way to it, and each action on its way to a handler, is
a trigger, and so has the leases, retries, dead letters and replays of any other.
"""
