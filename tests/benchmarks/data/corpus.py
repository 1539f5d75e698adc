"""Writes a synthetic Claude Code folder of a chosen size, with its true totals.

The records have Claude Code's shapes: one line per content block with usage repeated and growing, tool results stored
twice, subagent files, and forks that copy their parent's lines. Text is cut from the running Python's standard
library, so word frequencies are those of real code and prose.
"""

import base64
import json
import random
import re
import uuid
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.benchmarks.data.code import STANDARD_LIBRARY, source_files

CODE_FOLDER = "/home/dev/code"
MODELS = ["claude-opus-4-5-20251101", "claude-sonnet-4-5-20250929", "claude-haiku-4-5-20251001"]
CHINESE = [
    "请把重试逻辑统一封装到客户端",
    "修改启动参数后需要重启服务",
    "数据库迁移失败时先回滚",
    "为调度器补充单元测试",
]
TOOLS = ["Read"] * 7 + ["Bash"] * 6 + ["Edit"] * 4 + ["Grep"] * 2 + ["Write"]


def write_corpus(out: Path, megabytes: int, one_file: bool) -> None:
    """`out/claude` is the agent's folder, and `out/truth.json` what a correct reader must report."""
    corpus = Corpus(out)
    if one_file:
        corpus.one_file(megabytes * 1_000_000)
    while corpus.bytes < megabytes * 1_000_000:
        corpus.session()
    truth = {"bytes": corpus.bytes, **corpus.counts, "tokens": corpus.tokens, "tool_calls": corpus.tools}
    (out / "truth.json").write_text(json.dumps({**truth, "needles": corpus.needles}, indent=1))


class Corpus:
    def __init__(self, out: Path) -> None:
        self.rng = random.Random(1)
        self.home = out / "claude"
        paths = source_files(STANDARD_LIBRARY, ".py")
        texts = {str(path.relative_to(STANDARD_LIBRARY)): path.read_text("utf-8", "replace") for path in paths}
        self.files = [(name, text) for name, text in texts.items() if len(text) > 4000]
        self.prose = [s for _, t in self.files for s in re.findall(r"[A-Z][a-z ,]{40,160}\.", " ".join(t.split()))]
        self.clock = datetime(2026, 1, 1, tzinfo=UTC)
        self.bytes = 0
        self.tokens: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.tools: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self.needles: list[dict[str, str]] = []

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def sentences(self, most: int) -> str:
        return " ".join(self.rng.choices(self.prose, k=self.rng.randint(1, most)))

    def excerpt(self, text: str, median: int) -> str:
        size = min(int(self.rng.lognormvariate(0, 1) * median) + 20, len(text), 60_000)
        start = self.rng.randint(0, len(text) - size)
        return text[start : start + size]

    def tool_exchange(self, cwd: str) -> tuple[str, dict, str, dict]:
        tool = self.rng.choice(TOOLS)
        name, text = self.rng.choice(self.files)
        path = f"{cwd}/src/{name}"
        if tool == "Read":
            body = self.excerpt(text, 3500)
            numbered = "\n".join(f"{n}\t{line}" for n, line in enumerate(body.splitlines(), 1))
            return tool, {"file_path": path}, numbered, {"type": "text", "file": {"filePath": path, "content": body}}
        if tool == "Edit":
            old, new = self.excerpt(text, 200), self.excerpt(text, 300)
            detail = {"filePath": path, "oldString": old, "newString": new, "originalFile": self.excerpt(text, 6000)}
            return tool, {"file_path": path, "old_string": old, "new_string": new}, f"Updated {path}.", detail
        if tool == "Write":
            body = self.excerpt(text, 2500)
            detail = {"type": "create", "filePath": path, "content": body}
            return tool, {"file_path": path, "content": body}, f"Created {path}.", detail
        output = self.excerpt(text, 700)
        given = {"command": f"pytest -q src/{name}"} if tool == "Bash" else {"pattern": "def ", "path": path}
        return tool, given, output, {"stdout": output, "stderr": "", "interrupted": False}

    def conversation(self, base: dict, model: str, turns: int) -> list[dict]:
        lines: list[dict] = []

        def add(kind: str, message: dict, **extra: object) -> None:
            self.clock += timedelta(milliseconds=self.rng.randint(200, 60_000))
            stamp = self.clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")
            parent = lines[-1]["uuid"] if lines else None
            head = {"parentUuid": parent, **base, "type": kind, "message": message}
            lines.append({**head, "uuid": self.new_id(), "timestamp": stamp, **extra})

        def reply(blocks: list[dict], stop: str) -> None:
            ident = self.new_id().replace("-", "")
            fresh, out = self.rng.randint(1, 40), self.rng.randint(40, 1500)
            written, read = self.rng.randint(0, 6000), self.rng.randint(10_000, 150_000)
            self.tokens[model].update(input=fresh, output=out, cache_write=written, cache_read=read)
            self.counts["requests"] += 1
            for block in blocks:
                last = block is blocks[-1]
                usage = {
                    "input_tokens": fresh,
                    "cache_creation_input_tokens": written,
                    "cache_read_input_tokens": read,
                    "cache_creation": {"ephemeral_5m_input_tokens": written, "ephemeral_1h_input_tokens": 0},
                    "output_tokens": out if last else 2,
                    "service_tier": "standard",
                }
                message = {"model": model, "id": f"msg_{ident}", "type": "message", "role": "assistant"}
                message |= {"content": [block], "stop_reason": stop if last else None, "usage": usage}
                add("assistant", message, requestId=f"req_{ident}")

        for turn in range(turns):
            prompt = self.sentences(3) + (self.rng.choice(CHINESE) if self.rng.random() < 0.1 else "")
            if turn == 0 and not base["isSidechain"]:
                word = "zq" + "".join(self.rng.choices("bcdfghjklmnpqrtvwxz", k=9))
                self.needles.append({"word": word, "session": base["sessionId"]})
                prompt += f" Ticket {word} tracks this."
            add("user", {"role": "user", "content": prompt})
            for _ in range(self.rng.randint(1, 14)):
                tool, given, output, detail = self.tool_exchange(base["cwd"])
                call = "toolu_" + self.new_id().replace("-", "")
                blocks: list[dict] = []
                if self.rng.random() < 0.4:
                    signature = base64.b64encode(self.rng.randbytes(600)).decode()
                    blocks.append({"type": "thinking", "thinking": self.sentences(8), "signature": signature})
                if self.rng.random() < 0.5:
                    blocks.append({"type": "text", "text": self.sentences(2)})
                reply([*blocks, {"type": "tool_use", "id": call, "name": tool, "input": given}], "tool_use")
                self.tools[tool] += 1
                result = {"tool_use_id": call, "type": "tool_result", "content": output}
                add("user", {"role": "user", "content": [result]}, toolUseResult=detail)
            reply([{"type": "text", "text": self.sentences(10)}], "end_turn")
        return lines

    def write(self, path: Path, lines: list[dict]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        text = "".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in lines)
        with path.open("ab") as file:
            self.bytes += file.write(text.encode())

    def one_file(self, size: int) -> None:
        session, cwd = self.new_id(), f"{CODE_FOLDER}/project"
        base = {"isSidechain": False, "cwd": cwd, "sessionId": session, "version": "2.1.50", "gitBranch": "main"}
        self.counts["sessions"] += 1
        while self.bytes < size:
            path = self.home / "projects" / "-home-dev-code-project" / f"{session}.jsonl"
            self.write(path, self.conversation(base, MODELS[0], 20))

    def session(self) -> None:
        cwd = f"{CODE_FOLDER}/project-{int(self.rng.paretovariate(0.7)) % 20}"
        well = self.home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", cwd)
        session = self.new_id()
        base = {"isSidechain": False, "userType": "external", "cwd": cwd, "sessionId": session}
        base |= {"version": "2.1.50", "gitBranch": "main"}
        model = self.rng.choice(MODELS[:2])
        lines = self.conversation(base, model, int(self.rng.lognormvariate(1.4, 1)) + 1)
        self.write(well / f"{session}.jsonl", lines)
        self.counts["sessions"] += 1
        for _ in range(self.rng.choice([0, 0, 1, 2])):
            agent = "a" + self.new_id().replace("-", "")[:16]
            side = self.conversation({**base, "isSidechain": True, "agentId": agent}, MODELS[2], 1)
            self.write(well / session / "subagents" / f"agent-{agent}.jsonl", side)
            self.counts["subagents"] += 1
        if self.rng.random() < 0.05:
            fork = {**base, "sessionId": self.new_id()}
            more = self.conversation(fork, model, 2)
            more[0]["parentUuid"] = lines[-1]["uuid"]
            self.write(well / f"{fork['sessionId']}.jsonl", [{**line, **fork} for line in lines] + more)
            self.counts["sessions"] += 1
