"""`docs index` and `docs search` on made-up repositories, beside `git grep` in each of them."""

import random
import shutil
from pydoc_data.topics import topics

from tests.benchmarks.harness.tables import Comparison
from tests.benchmarks.harness.timing import take_turns, timed
from tests.support import Workspace

PAGES_EACH, LINES_EACH = 40, 100
PROSE = [line for topic in topics.values() for line in topic.splitlines() if line]


def run(bench):
    sizes = bench.sizes(10, smoke=2)
    products = [with_repositories(bench, count) for count in sizes]
    took = take_turns(products, {"First `docs index`": first_index}, bench.count(3))
    jobs = {
        "`docs index`, nothing changed": lambda product, _: product.time("docs", "index"),
        "`docs search`": lambda p, _: p.time("docs", "search", "how is an exception handled", says="repository"),
        "`git grep` for one word in each, unranked": lambda product, _: timed(grep, product),
    }
    took |= take_turns(products, jobs, bench.count(5))
    table = Comparison("", [f"{count} repositories, {count * PAGES_EACH:,} pages" for count in sizes])
    for name, series in took.items():
        table.times(name, series)
    yield table


def with_repositories(bench, count):
    product, chance = bench.product(), random.Random(1)
    product.env["PATHLORE_DOCS_FOLDERS"] = str(product.folder / "code")
    for number in range(count):
        repository = Workspace(product.folder / "code" / f"repository{number}")
        repository.write({f"{page}.md": "\n".join(chance.choices(PROSE, k=LINES_EACH)) for page in range(PAGES_EACH)})
        with product.in_process():
            repository.git("init", "-q")
            repository.commit()
    return product


def first_index(product, _):
    shutil.rmtree(product.env["PATHLORE_HOME"], ignore_errors=True)
    return product.time("docs", "index")


def grep(product):
    for repository in (product.folder / "code").iterdir():
        product.git("-C", repository, "grep", "-il", "exception", "HEAD")
