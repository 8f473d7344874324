"""Users' Python values: to JSON, back through an annotation, and whether they arrive equal."""
