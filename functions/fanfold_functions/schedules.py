"""Makes EventBridge Scheduler match a crontab."""

from fanfold_functions.batches import transition

handler = transition
