"""Notes an old release of a package, swaps in a new one, runs `reindex`, and asks where each note is."""

import json
import random
import shutil
from collections import defaultdict

from tests.benchmarks.data.releases import label, read_release
from tests.benchmarks.harness.tables import Comparison, at_least, at_most, percent

OTHER_RELEASES = [("kombu", "4.6.0", "5.3.0"), ("starlette", "0.13.1", "0.27.0"), ("tox", "3.0.0", "3.14.0")]
RATES = ("right place", "wrong place", "false alarm", "missed change")
BOUNDS = {"function": (98, 1, 1, 1), "block": (96, 1.5, 1, 1.5), "file": (99, 0.5, 1, 1)}
VARIANTS = {"Python": (".py", True), "Unknown suffix": (".zzq", True), "Without git": (".py", False)}


def tuned_on(bench):
    pairs = defaultdict(list)
    for case in map(json.loads, bench.evals("anchors/cases.jsonl").read_bytes().splitlines()):
        pairs[case["repo"], case["old"], case["new"]].append(case)
    yield scored(bench, [(*releases(bench, *pair), cases) for pair, cases in pairs.items()])


def elsewhere(bench):
    pairs = [releases(bench, *pair) for pair in OTHER_RELEASES]
    yield scored(bench, [(old, new, label(old, new, random.Random(1))) for old, new in pairs])


def releases(bench, name, *versions):
    return [read_release(bench.from_pypi(name, version)) for version in versions]


def scored(bench, pairs):
    variants = list(VARIANTS)[: bench.count(len(VARIANTS))]
    marks = [[mark for pair in pairs for mark in follow(bench, *pair, *VARIANTS[name])] for name in variants]
    table = Comparison("", variants)
    for kind in ("function", "block", "line", "file"):
        for number, rate in enumerate(RATES):
            columns = [[mark[rate] for mark in column if mark["kind"] == kind and rate in mark] for column in marks]
            if columns[0]:
                target = (at_most if number else at_least)(BOUNDS[kind][number]) if kind in BOUNDS else None
                name = f"{kind.capitalize()}: {rate}, of {len(columns[0]):,}"
                table.figures(name, [percent(column) for column in columns], "%", target)
    return table


def follow(bench, old, new, cases, suffix, use_git):
    product = bench.product()

    def renamed(path):
        return path and str(product.root / (path.removesuffix(".py") + suffix))

    def lay(release):
        for file in product.root.rglob(f"*{suffix}"):
            file.unlink()
        product.write({renamed(path): text for path, text in release.items()})
        if use_git:
            product.commit()

    if not use_git:
        shutil.rmtree(product.root / ".git")
    lay(old)
    product.import_notes({"id": c["id"], "path": renamed(c["path"]), "lines": c["lines"], "text": "x"} for c in cases)
    lay(new)
    product.time("reindex", product.root)
    notes = {note["id"]: note for note in map(json.loads, product.time("export").output.splitlines())}
    return [judge(case, notes[case["id"]], renamed(case["new_path"])) for case in cases]


def judge(case, note, new_path):
    placed = note["status"] != "orphan"
    right = placed and note["path"] == new_path
    if right and case["lines"]:
        (a, b), (c, d) = note["lines"], case["new_lines"]
        right = (min(b, d) - max(a, c) + 1) / (max(b, d) - min(a, c) + 1) >= 0.5
    marks = {"kind": case["kind"], "wrong place": placed and not right}
    if case["status"] != "gone":
        marks["right place"] = right
    if case["status"] == "unchanged":
        return marks | {"false alarm": note["status"] != "ok"}
    return marks | {"missed change": note["status"] == "ok"}
