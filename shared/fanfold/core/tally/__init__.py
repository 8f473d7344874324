"""Which children of one page wait, run and have ended. It is laid out as `process` is."""
