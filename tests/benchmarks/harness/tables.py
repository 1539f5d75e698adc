"""Figures as Markdown tables, each with its target and whether that is met."""

from typing import NamedTuple


class Target(NamedTuple):
    sign: str
    bounds: tuple
    """One for all columns, or one for each, where None is no target."""

    def cells(self, values, unit):
        bounds = self.bounds * len(values) if len(self.bounds) == 1 else self.bounds
        judged = list(zip(values, bounds, strict=False))
        stated = ["–" if bound is None else f"{self.sign} {bound:,g}{unit}" for _, bound in judged]
        met = ["–" if bound is None else self._verdict(value, bound) for value, bound in judged]
        return " / ".join(stated if len(set(stated)) > 1 else stated[:1]), " / ".join(met)

    def _verdict(self, value, bound):
        return "yes" if (value <= bound if self.sign == "≤" else value >= bound) else "**no**"


def at_most(*bounds):
    return Target("≤", bounds)


def at_least(*bounds):
    return Target("≥", bounds)


class Table:
    """Columns that stay empty are left out."""

    def __init__(self, *heads):
        self.heads, self.rows = heads, []

    def add(self, *cells):
        self.rows.append([*cells, *[""] * (len(self.heads) - len(cells))])

    def __str__(self):
        columns = [column for column in zip(self.heads, *self.rows, strict=True) if any(column[1:])]
        head, *rows = zip(*columns, strict=True)
        return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


class Comparison(Table):
    """A row for each figure, and a column for each size or variant. Growth is from the first column to the second."""

    def __init__(self, title, columns):
        super().__init__(title, *columns, "Growth", "Peak MB", "Target", "Met")

    def times(self, name, series, target=None):
        """Median times, with the memory of the process."""
        self.figures(name, [each.ms for each in series], " ms", target, [each.megabytes for each in series], grows=True)

    def figures(self, name, values, unit, target=None, megabytes=(), grows=False):
        growth = f"{values[1] / values[0]:.1f}×" if grows and len(values) > 1 and min(values) > 0 else ""
        memory = " / ".join(f"{each:.0f}" for each in megabytes if each)
        verdict = target.cells(values, unit) if target else ()
        self.add(name, *(figure(value, unit) for value in values), growth, memory, *verdict)

    def judge_growth(self, values, target):
        """Gives the last row a target for its growth."""
        if len(values) > 1:
            stated, met = target.cells([values[1] / values[0]], "×")
            self.rows[-1][-2:] = f"growth {stated}", met


def figure(value, unit):
    if unit == " ms" and value >= 1000:
        value, unit = value / 1000, " s"
    decimals = 1 if unit == "%" else 0 if isinstance(value, int) or abs(value) >= 20 else 2 if unit == "×" else 1
    return f"{value:,.{decimals}f}{unit}"


def percent(marks):
    marks = list(marks)
    return 100 * sum(marks) / len(marks) if marks else 0.0
