"""The figures of docs/explanation/performance.md. Run `python -m benchmarks` from the root."""
