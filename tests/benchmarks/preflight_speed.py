"""Time preflight on made-up stores: warm in a server, after an edit, and as a whole fresh process.

python tests/benchmarks/preflight_speed.py [--nodes 1000 10000] [--notes 0]
"""

import argparse
import random
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import accumulate
from statistics import median, quantiles

from product import Editor, Product

# What a prompt hook has to do, without the command line's own imports.
LEAN_CALL = """
import sys
from core.base.context import Context
from core.recall.preflight.run import run_preflight
from core.recall.preflight.markdown import markdown
ctx = Context.from_environment()
assert markdown(run_preflight(ctx, ctx.project(), sys.argv[1], hints=False))
"""
# The same in a process that neither collects garbage nor tidies up at its end.
HASTY_CALL = f"import gc, os; gc.disable(){LEAN_CALL}os._exit(0)"


class Writer:
    """Made-up words, as unevenly used as real ones."""

    def __init__(self, files: int) -> None:
        self.random = random.Random(1)
        syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
        self.words = ["".join(self.random.choices(syllables, k=3)) for _ in range(20_000)]
        self.weights = list(accumulate(1 / (rank + 10) for rank in range(len(self.words))))
        self.paths = [f"src/{self.words[n % 40]}/{self.text(2).replace(' ', '_')}.py" for n in range(files)]

    def text(self, length: int) -> str:
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=length))

    def practice(self, number: int, title: str) -> dict[str, str]:
        evidence = "".join(f"  - {path}\n" for path in self.random.sample(self.paths, 2))
        head = f"id: practice-{number}\ntype: practice\ntitle: {title}\nsource_evidence:\n{evidence}"
        return {f".notra/practices/practice-{number}.md": f"---\n{head}---\n\n## Summary\n\n{self.text(30)}\n"}

    def long_prompt(self) -> str:
        log = "".join(f"2026-01-02 10:00:00 ERROR {self.text(9)}\n" for _ in range(300))
        return "\n\n".join(self.text(14) for _ in range(6)) + f"\n{log}"


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def measure(nodes: int, notes: int) -> None:
    writer, product = Writer(max(nodes, notes // 5) // 3), Product()
    product.write({".notra/project-profile.md": "---\nid: project-current\ntype: project_profile\ntitle: P\n---\n"})
    product.write(dict.fromkeys(writer.paths, "pass\n"))
    titles = [writer.text(7) for _ in range(nodes)]
    for number, title in enumerate(titles):
        product.write(writer.practice(number, title))
    product.commit()
    if notes:
        places = (str(product.root / writer.random.choice(writer.paths)) for _ in range(notes))
        product.import_notes([{"path": path, "text": writer.text(15)} for path in places])
    print(f"{nodes:,} nodes, {notes:,} notes (ms)")
    print(f"  first call, building the index: {milliseconds(lambda: product.run('preflight', titles[0])):.0f}")

    with Editor(product) as editor:

        def ask(task: str) -> float:
            return milliseconds(lambda: editor.command("preflight", task=task))

        for title in titles[:20]:
            ask(title)
        kinds = {
            "tasks that hit": titles[20:220],
            "random tasks": [writer.text(7) for _ in range(200)],
            "long prompts with a log": [writer.long_prompt() for _ in range(40)],
        }
        for name, tasks in kinds.items():
            times = [ask(task) for task in tasks]
            print(f"  warm, {name}: median {median(times):.1f}, p95 {quantiles(times, n=20)[-1]:.1f}")
        times = []
        for number in range(1, 6):
            product.write(writer.practice(number, writer.text(7)))
            times.append(ask(titles[0]))
        print(f"  right after an edit: median {median(times):.0f}")

    def python(*arguments: str) -> float:
        command = [sys.executable, "-c", *arguments]
        return milliseconds(lambda: subprocess.run(command, cwd=product.root, env=product.env, check=True))

    programs = ("import json, sqlite3, pathlib", LEAN_CALL, HASTY_CALL)
    rounds = [[python(program, titles[0]) for program in programs] for _ in range(21)]
    bare, lean, hasty = (median(column) for column in zip(*rounds, strict=True))
    print(f"  fresh process: {lean / bare:.2f} times bare Python's {bare:.0f}; {hasty / bare:.2f} without tidying up")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--notes", type=int, default=0)
    args = parser.parse_args()
    for size in args.nodes:
        measure(size, args.notes)
