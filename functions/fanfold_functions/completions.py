"""Starts successors and publishes `ProcessCompleted`."""

from fanfold_functions.batches import transition

handler = transition
