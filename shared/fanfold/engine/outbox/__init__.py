"""Owns messages: turns saved actions into them, dispatches them, and makes up for lost ones."""
