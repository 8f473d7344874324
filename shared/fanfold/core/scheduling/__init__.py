"""Scheduling policy: what runs in `ranges` or gets a row, who gets `slots`, and `batching`."""
