"""Serves a long-running pool from a container or host."""
