"""Runs workers in a child process, so that a time-out or a crash takes nothing else with it."""

from fanfold.adapters.runner.parent import SubprocessRunner, close_all

__all__ = ["SubprocessRunner", "close_all"]
