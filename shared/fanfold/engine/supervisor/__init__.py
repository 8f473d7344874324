"""Owns attempts: runs users' code under a lease and a time-out, and saves what comes of it."""
