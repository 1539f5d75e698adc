"""Warm hovers over stdio, and how soon a note from the command line reaches an open editor."""

import time

from tests.benchmarks.data.code import function_lines, module
from tests.benchmarks.harness.editor import editors_on, peak_memory
from tests.benchmarks.harness.tables import Comparison, at_most
from tests.benchmarks.harness.timing import take_turns, timed

NOTES_PER_FILE, OPEN_FILES = 10, 10
FEW_NOTES = NOTES_PER_FILE * OPEN_FILES


def run(bench):
    sizes = bench.sizes(5_000, smoke=200)
    with editors_on(noted_project(bench, notes) for notes in (FEW_NOTES, *sizes)) as editors:
        for editor in editors:
            for number in range(OPEN_FILES):
                editor.open(file_name(number))
        few, *hovers = take_turns(editors, {"": hover}, bench.count(1800, 3), warm_up=bench.count(90, 0))[""]
        delays = take_turns(editors[1:], {"": note_appears}, bench.count(5))[""]
    table = Comparison("", [f"{notes:,} notes" for notes in sizes])
    table.figures("Hover, median", [each.ms for each in hovers], " ms", None, peak_memory(editors[1:]), grows=True)
    table.figures("Hover, p95", [each.p95 for each in hovers], " ms", at_most(5), grows=True)
    table.figures(f"Against the p95 with {FEW_NOTES} notes", [each.p95 / few.p95 for each in hovers], "×", at_most(2))
    slowest = [max(sample.ms for sample in each) for each in delays]
    table.figures("A new note's diagnostic arrives, slowest", slowest, " ms", at_most(2000))
    yield table


def file_name(number):
    return f"pkg{number // 50}/module{number}.py"


def noted_project(bench, notes):
    product = bench.product()
    files = {file_name(number): module(number, NOTES_PER_FILE) for number in range(notes // NOTES_PER_FILE)}
    product.write(files)
    ranges = [None, *map(function_lines, range(1, NOTES_PER_FILE))]
    product.import_notes({"path": name, "lines": lines, "text": "Mind the order"} for name in files for lines in ranges)
    return product


def hover(editor, number):
    """By turns the file's card, a range note, and a line with nothing to say."""
    line = (1, 7, 9)[number % 3]
    sample = timed(editor.hover, file_name(number % OPEN_FILES), line)
    assert not sample.output if line == 9 else "Mind the order" in sample.output, f"line {line}: {sample.output!r}"
    return sample


def note_appears(editor, number):
    """From the end of the command to a diagnostic that the server pushes by itself."""
    name = file_name(number)
    editor.product.import_notes([{"path": name, "text": "Long unverified", "verified_at": "2020-01-01"}])

    def wait():
        deadline = time.monotonic() + 30
        while not editor.diagnostics.get(editor.uri(name)):
            assert time.monotonic() < deadline, "the diagnostic never came"
            time.sleep(0.02)
            # This client reads what was pushed only while it waits for an answer.
            editor.hover("nothing", 2)

    return timed(wait)
