"""What to know before starting on a task. `run` is the way in.

`task` and `files` read the prompt; `sources` feeds the index; `rank` searches it and `gate` decides on silence;
`leads`, `items` and `history` make the answer; `markdown` fits it to the budget.
"""
