"""Traces lines of code to the sessions that wrote them. `origins` is the way in.

`content` matches recorded edits to a file, with `places`, `align`, `overlays`, `lineage` and `carried`; `commits` and
`git` are the second route, by blame.
"""
