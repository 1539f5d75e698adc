"""Whether preflight finds a relevant item, and keeps silent when there is none. docs/benchmarks.md has the format."""

import json
from statistics import mean

from tests.benchmarks.data.knowledge import practice_file
from tests.benchmarks.harness.editor import Editor
from tests.benchmarks.harness.tables import Table, at_least, at_most, figure, percent
from tests.why.agents import Agents

SESSIONS = 300
TARGETS = {
    "hit@5": at_least(78),
    "P@5": at_least(34),
    "Gated hit@5": at_least(60),
    "False injection": at_most(8),
    "Every tenth item: gated hit@5": at_least(48),
    "Every tenth item: false injection": at_most(8),
    "As sessions: tasks that get one": None,
    "As sessions: those that get a relevant one": None,
    "As sessions: false injection": None,
}


def run(bench):
    folders = sorted(file.parent for file in bench.evals("preflight").glob("*/items.jsonl"))
    scores = [score(bench, folder) for folder in folders]
    table = Table("", *(folder.name for folder in folders), "Mean", "Target", "Met")
    for name, target in TARGETS.items():
        values = [each[name] for each in scores]
        verdict = target.cells([mean(values)], "%") if target else ()
        table.add(name, *(figure(value, "%") for value in (*values, mean(values))), *verdict)
    yield table


def score(bench, folder):
    items, tasks, offtopic = (
        [json.loads(line) for line in (folder / f"{name}.jsonl").read_bytes().splitlines()]
        for name in ("items", "tasks", "offtopic")
    )
    with Asker(*as_practices(bench, items)) as store:
        ranked = store.relevance(tasks, all=True)
        scores = {
            "hit@5": percent(map(any, ranked)),
            "P@5": percent(sum(marks) / 5 for marks in ranked),
            "Gated hit@5": percent(map(any, store.relevance(tasks))),
            "False injection": store.answered(offtopic),
        }
    few = {item["id"] for item in items[::10]}
    with Asker(*as_practices(bench, items[::10])) as store:
        answerable = [task for task in tasks if few.intersection(task["relevant"])]
        scores["Every tenth item: gated hit@5"] = percent(map(any, store.relevance(answerable)))
        scores["Every tenth item: false injection"] = store.answered(offtopic)
    with Asker(*as_sessions(bench, items[-SESSIONS:])) as store:
        answers = store.relevance(tasks)
        scores["As sessions: tasks that get one"] = percent(map(bool, answers))
        scores["As sessions: those that get a relevant one"] = percent(any(marks) for marks in answers if marks)
        scores["As sessions: false injection"] = store.answered(offtopic)
    return scores


def as_practices(bench, items):
    product = bench.product()
    product.write({".notra/project-profile.md": "---\nid: project-current\ntype: project_profile\ntitle: P\n---\n"})
    product.write({path: "\n" for item in items for path in item["paths"]})
    for item in items:
        product.write(practice_file(item["id"], item["title"], item["body"], item["paths"]))
    return product, {f"practice-{item['id']}": item["id"] for item in items}


def as_sessions(bench, items):
    """An item's title is the prompt, and its body the answer."""
    product = bench.product(auto_sync="false")
    agents = Agents(product, product.home)
    ids = {agents.claude(item["title"]).reply(item["body"] or "Done.").id: item["id"] for item in items}
    product.time("index")
    return product, ids


class Asker(Editor):
    def __init__(self, product, item_ids):
        super().__init__(product)
        self._item_ids = item_ids

    def relevance(self, tasks, **options):
        """For each task, whether each of the first five items is relevant."""
        return [[found in task["relevant"] for found in self._ask(task["text"], **options)] for task in tasks]

    def answered(self, prompts):
        return percent(bool(self._ask(prompt["text"])) for prompt in prompts)

    def _ask(self, text, **options):
        items = self.command("preflight", task=text, budget=20_000, limit=5, **options)["items"]
        return [self._item_ids.get(item["id"]) for item in items[:5]]
