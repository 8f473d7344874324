"""Lends slots to a page of children."""

from fanfold_functions.batches import transition

handler = transition
