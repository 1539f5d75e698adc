"""Precision and recall of `suggest` on model-labelled cases, each in a project of its own.

A file has `keep` (prompts, each with a phrase that the proposal must hold) and `skip` (prompts that teach nothing),
which follow a turn that edited a file; and tables `repeated` (`prompts`, one a session), `commands` (`steps`) and
`memory` (`text`, `name`), which teach something if they have `keep`. Every other proposal counts as wrong, and so
does a second one for the same case.
"""

import tomllib
from collections import Counter

from tests.benchmarks.harness.tables import Comparison, at_least
from tests.history.transcripts import ClaudeSession
from tests.support import FIXTURES, Workspace

FILES = ("src/app.py", "src/db.py", "src/log.py", "tests/conftest.py", "vendor/lib.py", "web/package.json")


def run(bench):
    names, counts = ["tuning", "held-out"][: bench.count(2)], []
    for name in names:
        product = bench.product()
        with product.in_process():
            file = FIXTURES / "suggest" / f"{name}.toml"
            by_source, _ = score(file, product.folder, product.home / ".claude", every=bench.count(1, smoke=20))
        counts.append(by_source["all"])
    table = Comparison("", [f"{name.capitalize()} cases" for name in names])
    table.figures("Cases", [count["cases"] for count in counts], "")
    table.figures("Those that teach something", [count["wanted"] for count in counts], "")
    table.figures("Precision", [100 * count["right"] / count["proposed"] for count in counts], "%", at_least(80))
    table.figures("Recall", [100 * count["right"] / count["wanted"] for count in counts], "%")
    yield table


def cases_in(file):
    data = tomllib.loads(file.read_text("utf-8"))
    yield from (("prompts", {"prompt": prompt, "keep": phrase}) for prompt, phrase in data.get("keep", ()))
    yield from (("prompts", {"prompt": prompt}) for prompt in data.get("skip", ()))
    yield from ((source, case) for source in ("repeated", "commands", "memory") for case in data.get(source, ()))


def write_case(claude, project, case):
    def session(number=0):
        return ClaudeSession(
            claude, f"{project.root} {number}", str(project.root), f"2026-06-{number + 1:02}T12:00:00Z"
        )

    def edit(session, name):
        given = {"file_path": str(project.root / name), "old_string": "pass", "new_string": "return total"}
        session.tool("Edit", given, "The file has been updated.")

    project.write(dict.fromkeys((*FILES, ".git/HEAD"), "pass\n"))
    for number, prompt in enumerate(case.get("prompts", ())):
        session(number).prompt(prompt).reply("Done.")
    if "prompts" in case:
        return
    main = session().prompt("Add the monthly total")
    if "prompt" in case:
        edit(main, "src/app.py")
        main.reply("Done.").prompt(case["prompt"])
    for outcome, subject, *output in case.get("steps", ()):
        if outcome == "edit":
            edit(main, subject)
        else:
            main.shell(subject, "Exit code 1\n" * (outcome == "fail") + "".join(output), error=outcome == "fail")
    if "text" in case:
        Workspace(main.path.parent).write({f"memory/{case.get('name', 'topic.md')}": case["text"]})
    main.reply("Done.")


def score(file, folder, claude, every=1):
    """Counts by source, and the mistakes."""
    cases = [(*case, Workspace(folder / f"p{number}")) for number, case in enumerate(cases_in(file))][::every]
    for _, case, project in cases:
        write_case(claude, project, case)
    counts, mistakes = {}, []
    for source, case, project in cases:
        texts = [each["text"] for each in project.call("suggest")["suggestions"]]
        right = [text for text in texts if case.get("keep", "\0").lower() in text.lower()][:1]
        for row in (source, "all"):
            found = Counter(cases=1, wanted="keep" in case, proposed=len(texts), right=len(right))
            counts.setdefault(row, Counter()).update(found)
        mistakes += [f"wrong: {text}" for text in texts if text not in right]
        mistakes += [f"missed: {case}"] * ("keep" in case and not right)
    return counts, mistakes
