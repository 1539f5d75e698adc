"""Preflight as a command of the warm language server, and its first call, which builds the index."""

from tests.benchmarks.data.knowledge import Store
from tests.benchmarks.harness.editor import editors_on, peak_memory
from tests.benchmarks.harness.tables import Comparison, at_most
from tests.benchmarks.harness.timing import take_turns, timed


def run(bench):
    sizes = bench.sizes(1_000, smoke=30)
    stores = [Store(bench.product(), nodes) for nodes in sizes]
    first = take_turns(stores, {"": lambda s, _: s.product.time("preflight", s.titles[0], says=s.titles[0])}, 1)[""]
    with editors_on(store.product for store in stores) as editors:
        subjects = list(zip(stores, editors, strict=True))
        tasks = {"Task that hits": hit, "Random words": lambda subject, _: ask(subject, subject[0].text(7))}
        warm = take_turns(subjects, tasks, bench.count(100), warm_up=bench.count(20))
        warm |= take_turns(subjects, {"Six paragraphs and a 300-line log": long_prompt}, bench.count(40))
        edited = take_turns(subjects, {"": after_an_edit}, bench.count(5))[""]
    table = Comparison("", [f"{nodes:,} nodes" for nodes in sizes])
    medians = [each.ms for each in warm["Task that hits"]]
    table.figures("Task that hits, median", medians, " ms", megabytes=peak_memory(editors), grows=True)
    for name, series in warm.items():
        table.figures(f"{name}, p95", [each.p95 for each in series], " ms", at_most(25, 100), grows=True)
    table.times("Right after a node was edited, median", edited)
    table.times("First `preflight` command, which builds the index", first)
    yield table


def ask(subject, task, finds=None):
    sample = timed(subject[1].command, "preflight", task=task)
    found = [item["id"] for item in sample.output["items"]]
    assert finds is None or f"practice-{finds}" in found, f"{task!r} gave {found}"
    return sample


def hit(subject, number):
    return ask(subject, subject[0].titles[number], finds=number)


def long_prompt(subject, _):
    store = subject[0]
    log = "".join(f"2026-01-02 10:00:00 ERROR {store.text(9)}\n" for _ in range(300))
    return ask(subject, "\n\n".join(store.text(14) for _ in range(6)) + f"\n{log}")


def after_an_edit(subject, number):
    title = subject[0].text(7)
    subject[0].write_practice(number, title)
    return ask(subject, title, finds=number)
