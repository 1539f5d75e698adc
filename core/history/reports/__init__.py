"""What the history commands answer, each from an open index."""
