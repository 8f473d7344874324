"""Delivers the built-in events."""

from fanfold_functions.batches import transition

handler = transition
