"""Source code to note, edit and quote."""

import sysconfig
from pathlib import Path

STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


def source_files(folder, *suffixes):
    """Sorted, and without tests and installed packages."""
    tops = [top for top in folder.iterdir() if top.name not in ("site-packages", "test")]
    paths = [path for top in tops for path in (top, *top.rglob("*")) if path.suffix in suffixes and path.is_file()]
    return sorted(path for path in paths if "test" not in path.relative_to(folder).parts)


def module(number, functions):
    """Python whose function n, from 0, is on `function_lines(n)`. No two numbers give the same functions."""
    return "".join(
        f"def step_{number}_{n}(order):\n    total = order.part_{n} * {number}\n    return round(total, {n})\n\n\n"
        for n in range(functions)
    )


def function_lines(n):
    return [5 * n + 1, 5 * n + 3]
