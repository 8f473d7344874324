"""Owns crontabs: their edits, their schedules, and the triggers that their firings submit."""
