"""The private copy of the agents' files, which outlives their cleanup."""
