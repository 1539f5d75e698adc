"""`check` on a large repository in which nothing changed, against `git status` and start-up."""

from tests.benchmarks.data.code import function_lines, module
from tests.benchmarks.harness.tables import Comparison, at_most
from tests.benchmarks.harness.timing import ratios, take_turns

FILES_PER_NOTE = 25


def run(bench):
    sizes = bench.sizes(50_000, smoke=100)
    products = [noted_repository(bench, files) for files in sizes]
    jobs = {
        "`check`": lambda product, _: product.time("check"),
        "`pathlore --version`": lambda product, _: product.time("--version"),
        "`git status`": lambda product, _: product.time_program("git", "status", "--porcelain"),
    }
    took = take_turns(products, jobs, bench.count(5), warm_up=bench.count(1, smoke=0))
    for product in products:
        product.write({file_name(0): module(1, 50)})
        found = product.json("check", code=1)["findings"]
        assert [finding["code"] for finding in found] == ["changed"], found[:3]
    table = Comparison("", [f"{files:,} files, {files // FILES_PER_NOTE:,} notes" for files in sizes])
    for name, series in took.items():
        table.times(name, series)
    checks, starts, statuses = took.values()
    work = [check.beyond(start) for check, start in zip(checks, starts, strict=True)]
    table.figures("`check` less start-up, against `git status`", ratios(work, statuses), "×", at_most(5, None))
    yield table


def file_name(number):
    return f"pkg{number // 1000}/sub{number // 50}/module{number}.py"


def noted_repository(bench, files):
    """Half of the notes are on lines, and half are shared. Files without one are empty, which saves minutes."""
    product = bench.product()
    noted = {file_name(number): module(number, 50) for number in range(0, files, FILES_PER_NOTE)}
    product.write(dict.fromkeys(map(file_name, range(files)), "") | noted)
    product.import_notes(
        {"path": name, "text": "note", "lines": function_lines(1) if number % 2 else None, "shared": number % 4 < 2}
        for number, name in enumerate(noted)
    )
    product.time("init")
    product.commit()
    return product
