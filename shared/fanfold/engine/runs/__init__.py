"""Owns a run's rows: its start, its pages, its completion, its limits and operators' commands."""
