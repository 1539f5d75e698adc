"""What `why` adds to a hover: two servers answer the same hovers in turn, one with it and one without."""

import random
from pathlib import Path

import rich

from tests.benchmarks.data.code import STANDARD_LIBRARY
from tests.benchmarks.data.past import sample_files, simulate
from tests.benchmarks.harness.editor import editors_on, peak_memory
from tests.benchmarks.harness.tables import Comparison, at_most
from tests.benchmarks.harness.timing import take_turns, timed
from tests.why.agents import Agents

# The corpus edits pieces of the standard library again and again, so each of its lines has many writers elsewhere.
SOURCES = {"Code that only this project has": Path(rich.__file__).parent, "Code written all over": STANDARD_LIBRARY}


def run(bench):
    histories = bench.histories()
    table = Comparison("Added to a hover", [history.label for history in histories])
    for name, folder in list(SOURCES.items())[: bench.count(len(SOURCES))]:
        products = [history.indexed() for history in histories]
        for product in products:
            places = give_a_past(product, folder, bench.count(24, smoke=2))
        added, memory = hover_costs(products, places[: bench.count(300, smoke=20)])
        table.figures(f"{name}, median", [each.ms for each in added], " ms", at_most(10), memory, grows=True)
        table.figures(f"{name}, p95", [each.p95 for each in added], " ms", at_most(10), grows=True)
    jobs = {"": lambda product, number: product.time("why", "{}:{}".format(*places[number]))}
    table.times("The whole command `why PATH:LINE`", take_turns(products, jobs, bench.count(9))[""])
    yield table


def give_a_past(product, folder, count):
    """Returns every line that is not blank, shuffled. They are the same for each product."""
    chance = random.Random(1)
    files = simulate(Agents(product, product.home), sample_files(folder, count, chance), chance)
    product.time("index")
    places = [(file.name, number) for file in files for number, line in enumerate(file.lines, 1) if line.text]
    return chance.sample(places, len(places))


def hover_costs(products, places):
    with (
        editors_on(products, {"PATHLORE_WRITTEN_BY": "everywhere"}) as with_why,
        editors_on(products, {"PATHLORE_WRITTEN_BY": "off"}) as without,
    ):
        for editor in (*with_why, *without):
            for name in sorted({name for name, _ in places}):
                editor.open(name)
                editor.hover(name, 1)
        jobs = {
            "with": lambda pair, number: timed(pair[0].hover, *places[number]),
            "without": lambda pair, number: timed(pair[1].hover, *places[number]),
        }
        took = take_turns(list(zip(with_why, without, strict=True)), jobs, len(places))
    for series in took["with"]:
        # Sessions wrote over half of the lines.
        assert sum("Written by" in sample.output for sample in series) > len(places) / 4, "too few lines have a writer"
    return [ours.beyond(base) for ours, base in zip(*took.values(), strict=True)], peak_memory(with_why)
