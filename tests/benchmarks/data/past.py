"""A simulated past for real source files, in which the writer of every line is known.

Each file's paragraphs are dealt out among a person and sessions of Claude Code, its subagents and Codex, which add
them as the real tools do. Sessions also change parts of lines, rewrite whole files, move code, only read, and have
edits refused that the person then types. At the end the person shifts, re-indents, reorders and renames.
"""

import re
from pathlib import Path

from tests.benchmarks.data.code import source_files
from tests.why.agents import Codex


def sample_files(folder, count, chance):
    """A new name and the first lines of each."""
    paths, found = source_files(folder, ".py", ".js", ".h"), {}
    chance.shuffle(paths)
    for path in paths:
        lines = [line.rstrip() for line in path.read_text("utf-8", "replace").splitlines()][:400]
        if len(lines) > 60 and lines.count("") > 8 and path.name not in found:
            found[path.name] = f"src/file{len(found) + 1}{path.suffix}", lines
        if len(found) == count:
            break
    return list(found.values())


def simulate(agents, samples, chance):
    files = [File(agents, name, lines, chance) for name, lines in samples]
    for file in files:
        file.live()
    return files


class Line:
    def __init__(self, text, order):
        self.text, self.order, self.writer = text, order, None


class File:
    def __init__(self, agents, name, source, chance):
        self.agents, self.name, self.chance, self.lines, self.split = agents, name, chance, [], None
        numbered = [Line(text, order) for order, text in enumerate(source)]
        cuts = [0] + [n for n in range(1, len(source)) if not source[n - 1].strip() and chance.random() < 0.6]
        self.waiting = [numbered[start:end] for start, end in zip(cuts, [*cuts[1:], len(source)], strict=True)]
        self.waiting += self.take_single_lines()
        chance.shuffle(self.waiting)

    def take_single_lines(self):
        long = [block for block in self.waiting if len(block) > 5 and self.chance.random() < 0.3]
        return [[block.pop(self.chance.randrange(1, len(block) - 1))] for block in long]

    def live(self):
        start = [line for _ in range(len(self.waiting) // 3 + 1) for line in self.waiting.pop()]
        self.lines = sorted(start, key=lambda line: line.order)
        if self.chance.random() < 0.4:
            self.session(self.lines, read=False).write(self.name, self.text())
        self.save()
        steps = {self.agent_adds: 6, self.person_adds: 4, self.rewrite: 1, self.refused: 0.5, self.only_reads: 1}
        steps |= {self.agent_changes: 2, self.person_changes: 1}
        while self.waiting:
            self.chance.choices(list(steps), list(steps.values()))[0]()
        if self.chance.random() < 0.2:
            self.agent_splits()
        self.person_rearranges()

    def text(self, lines=None):
        return "".join(line.text + "\n" for line in (self.lines if lines is None else lines))

    def save(self):
        self.agents.project.write({self.name: self.text()})

    def session(self, written, read=True):
        prompt = f"task {self.agents.count}"
        kind = self.chance.choice(["claude", "subagent", "codex"])
        session = self.agents.codex(prompt) if kind == "codex" else self.agents.claude(prompt)
        session = session.subagent("Do it") if kind == "subagent" else session
        for line in written:
            line.writer = prompt
        return session.read(self.name) if read else session

    def insert(self):
        block = self.waiting.pop()
        place = sum(line.order < block[0].order for line in self.lines)
        self.lines[place:place] = block
        return block, place

    def agent_adds(self):
        before, old = self.text(), list(self.lines)
        block, place = self.insert()
        first, last = max(place - 1, 0), max(place, 1)
        while before.count(self.text(old[first:last]).strip("\n") or "\n") != 1 and last - first < len(old):
            first, last = max(first - 1, 0), min(last + self.chance.randint(0, 1), len(old))
        self.edit(self.session(block), self.text(old[first:last]), self.text(self.lines[first : last + len(block)]))

    def edit(self, session, old, new):
        before = self.agents.project.read(self.name)
        if old.endswith("\n") and new.endswith("\n") and before.count(old[:-1]) == 1:
            old, new = old[:-1], new[:-1]
        session.edit(self.name, old, new) if before.count(old) == 1 else session.write(self.name, self.text())
        assert self.agents.project.read(self.name) == self.text()

    def person_adds(self):
        self.insert()
        self.save()

    def rewrite(self):
        self.session(self.insert()[0]).write(self.name, self.text())

    def refused(self):
        self.insert()
        session = self.session([])
        if isinstance(session, Codex):
            added = "".join(f"+{line.text}\n" for line in self.lines)
            session.patch(f"*** Add File: {self.name}\n{added}", "patch rejected by user")
        else:
            given = {"file_path": str(self.agents.project.root / self.name), "content": self.text()}
            session.tool("Write", given, "The user doesn't want to proceed with this tool use.", error=True)
        self.save()

    def only_reads(self):
        self.session([])

    def rename_a_word(self):
        """Returns the line, and the shortest stretch of it that is unique in the file, before and after."""
        before = self.text()
        usable = [line for line in self.lines if re.search(r"[a-z]{4}", line.text) and before.count(line.text) == 1]
        if not usable:
            return None
        line = self.chance.choice(usable)
        word = self.chance.choice(list(re.finditer(r"\w*[a-z]{4}\w*", line.text)))
        new = f"{self.chance.choice(['new', 'next', 'raw', 'safe'])}_{word[0]}"
        head, tail = line.text[: word.start()], line.text[word.end() :]
        parts = [("", ""), ("", tail), (head.lstrip(), tail), (head, tail)][self.chance.randrange(4) :]
        left, right = next(part for part in parts if before.count(part[0] + word[0] + part[1]) == 1)
        line.text, line.writer = head + new + tail, None
        return line, left + word[0] + right, left + new + right

    def agent_changes(self):
        if change := self.rename_a_word():
            self.edit(self.session(change[:1]), *change[1:])

    def person_changes(self):
        self.rename_a_word()
        self.save()

    def agent_splits(self):
        cut = self.paragraph_start()
        self.lines, moved = self.lines[:cut], self.lines[cut:]
        self.split = (f"split/from_{Path(self.name).name}", moved)
        session = self.session([]).write(self.split[0], self.text(moved))
        self.edit(session, self.text(moved), "")

    def paragraph_start(self):
        starts = [n for n in range(1, len(self.lines)) if not self.lines[n - 1].text.strip()]
        return self.chance.choice(starts or [len(self.lines) // 2])

    def person_rearranges(self):
        first, second, third = sorted(self.paragraph_start() for _ in range(3))
        lines = self.lines
        self.lines = lines[:first] + lines[second:third] + lines[first:second] + lines[third:]
        style = self.chance.choice([("    ", "\t"), ("    ", "  "), ("\t", "    "), ("", "")])
        deeper = self.chance.choice(["", "    "])
        for line in self.lines:
            body = line.text.lstrip()
            line.text = (deeper + line.text[: -len(body)]).replace(*style) + body if body else ""
        self.lines[:0] = [
            Line(f"# Kept by hand, remark {n} on {self.name}", 0) for n in range(self.chance.randint(1, 9))
        ]
        (self.agents.project.root / self.name).unlink()
        self.name = self.chance.choice([self.name, f"moved/{self.name}", self.name.replace("file", "renamed")])
        self.save()

    def results(self):
        return [(self.name, self.lines), *filter(None, [self.split])]
