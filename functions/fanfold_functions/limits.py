"""Admits work that waits for a named limit."""

from fanfold_functions.batches import transition

handler = transition
