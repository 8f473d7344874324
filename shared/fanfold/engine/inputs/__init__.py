"""Owns the checks of a user's value against the annotation that will receive it."""
