"""The real Lambda handlers and AWS adapters, in virtual time, under AWS's limits and faults."""
