"""Writes the index: `indexer` finds what changed, `extract` makes rows, `store` adds them, `settle` marks copies."""
