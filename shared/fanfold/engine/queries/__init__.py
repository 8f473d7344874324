"""Owns every read that answers a caller. Nothing else in the engine imports it."""
