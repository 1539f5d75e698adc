"""Whole commands on a large `.notra/`."""

from tests.benchmarks.data.knowledge import Store
from tests.benchmarks.harness.tables import Comparison
from tests.benchmarks.harness.timing import take_turns


def run(bench):
    sizes = bench.sizes(1_000, smoke=30)
    stores = [Store(bench.product(), nodes) for nodes in sizes]
    for store in stores:
        # Something for each command to find.
        (store.product.root / store.paths[0]).unlink()
    jobs = {
        "`crystallize`": crystallize,
        "`lint`": lambda store, _: store.product.time("lint", says="missing-evidence"),
        "`check`": lambda store, _: store.product.time("check", says="missing-evidence", code=1),
        "`govern`": lambda store, _: store.product.time("govern"),
    }
    table = Comparison("", [f"{nodes:,} nodes" for nodes in sizes])
    for name, series in take_turns(stores, jobs, bench.count(3), warm_up=bench.count(1, smoke=0)).items():
        table.times(name, series)
    yield table


def crystallize(store, _):
    return store.product.time(
        "crystallize", "--practice", store.text(7), "--evidence", store.paths[1], says="practice-"
    )
