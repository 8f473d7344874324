"""Publishes `WorkRequested` and times out external workers."""

from fanfold_functions.batches import transition

handler = transition
