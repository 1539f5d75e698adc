"""A cache of a project's nodes: parsed (`nodes`), searchable (`postings`, `words`) and checked (`evidence`)."""
