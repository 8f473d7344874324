"""Carries out the core's decisions, and reaches the world only through `store.ports`.

Its folders are layers. Each imports only those before it: store, inputs, triggers, runs,
supervisor, crontabs and managers, outbox, queries.
"""
