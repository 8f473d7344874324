"""Closes pages, stops children and enforces deadlines."""

from fanfold_functions.batches import transition

handler = transition
