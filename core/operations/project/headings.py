"""The layout of `status` and `doctor`: a column of headings, with the facts beside it."""

from core.operations.output import Styled

INDENT = " " * 11


def heading(name: str) -> Styled:
    return Styled(name.ljust(len(INDENT)), "bold")
