"""Counts a page of children in its parent."""

from fanfold_functions.batches import transition

handler = transition
