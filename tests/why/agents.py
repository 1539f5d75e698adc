"""Sessions that change a project's files and leave the transcripts that the real clients would."""

import json
from datetime import UTC, datetime, timedelta
from difflib import unified_diff

from tests.history.transcripts import ClaudeSession


class Agents:
    def __init__(self, project, home):
        self.project, self.home, self.count = project, home, 0
        self.start = datetime.now(UTC) - timedelta(days=30)

    def claude(self, prompt, folder=None, **options):
        return self._begin(Claude, ".claude", prompt, folder, options)

    def codex(self, prompt, folder=None, **options):
        return self._begin(Codex, ".codex", prompt, folder, options)

    def why(self, target, **options):
        return self.project.call("why", target=target, **options)["origins"]

    def writers(self, name):
        """The prompt behind each line of a file, or None."""
        found = [None] * len(self.project.read(name).splitlines())
        for origin in self.why(name, limit=1000):
            for first, last in origin["ranges"]:
                found[first - 1 : last] = [origin["prompt"]] * (last - first + 1)
        return found

    def _begin(self, kind, data, prompt, folder, options):
        self.count += 1
        time = options.pop("time", self.start + timedelta(minutes=10 * self.count))
        return kind(self.home / data, f"s{self.count}", folder or self.project.root, time, **options).prompt(prompt)


class Claude(ClaudeSession):
    """Without `details`, results lack the diff, as they do in a subagent's transcript."""

    def __init__(self, home, name, root, time, details=True):
        super().__init__(home, name, str(root), time.isoformat())
        self.home, self.root, self.details = home, root, details

    def subagent(self, instruction):
        child = Claude(self.home, self.id, self.root, self.time, details=False)
        child.id, child.count = self.id, 10_000 * (self.count + 1)
        child.path = self.path.with_suffix("") / "subagents" / f"agent-a{self.count}.jsonl"
        child.path.parent.mkdir(parents=True, exist_ok=True)
        child.record = lambda kind, **fields: ClaudeSession.record(child, kind, isSidechain=True, **fields)
        return child.prompt(instruction)

    def read(self, name):
        lines = (self.root / name).read_text("utf-8").split("\n")
        numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
        return self.tool("Read", {"file_path": str(self.root / name)}, numbered)

    def write(self, name, text):
        return self._change("Write", name, {"content": text}, text)

    def edit(self, name, old, new, **options):
        before = (self.root / name).read_text("utf-8")
        assert before.count(old) == 1 or options
        return self._change("Edit", name, {"old_string": old, "new_string": new, **options}, before.replace(old, new))

    def multi_edit(self, name, *pairs):
        text = (self.root / name).read_text("utf-8")
        for old, new in pairs:
            text = text.replace(old, new, 1)
        return self._change("MultiEdit", name, {"edits": [{"old_string": o, "new_string": n} for o, n in pairs]}, text)

    def _change(self, tool, name, given, text):
        path = self.root / name
        before = _save(path, text)
        output = f"The file {path} has been updated." if before is not None else f"File created successfully at: {path}"
        hunks = [{"lines": lines} for lines in _hunks(before, text)] if before is not None else []
        detail = {"structuredPatch": hunks} | (
            {"type": "create" if before is None else "update"} if tool == "Write" else {}
        )
        return self.tool(
            tool, {"file_path": str(path), **given}, output, **{"toolUseResult": detail} if self.details else {}
        )


class Codex:
    def __init__(self, home, name, root, time, parent=None):
        self.id, self.root, self.time, self.count = f"thread-{name}", root, time, 0
        self.path = home / "sessions" / "2026" / "01" / "01" / f"rollout-2026-01-01T00-00-00-{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}} if parent else "cli"
        self.record("session_meta", id=self.id, cwd=str(root), source=source)
        self.record("turn_context", model="gpt-5.5", cwd=str(root))

    def record(self, kind, **payload):
        self.count += 1
        self.time += timedelta(seconds=1)
        with self.path.open("a", encoding="utf-8") as file:
            print(json.dumps({"timestamp": self.time.isoformat(), "type": kind, "payload": payload}), file=file)
        return self

    def prompt(self, text):
        return self.record("event_msg", type="user_message", message=text)

    def reply(self, text):
        self.record("response_item", type="message", role="assistant", content=[{"type": "output_text", "text": text}])
        usage = {"input_tokens": 10, "output_tokens": 5}
        return self.record("token_usage_record", response_id=f"{self.id}-{self.count}", usage=usage)

    def shell(self, command, output=""):
        call = {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command})}
        return self._call(call, f"Process exited with code 0\nOutput:\n{output}")

    def read(self, name):
        return self.shell(f"cat {name}", (self.root / name).read_text("utf-8"))

    def write(self, name, text):
        _save(self.root / name, text)
        return self.patch(f"*** Add File: {name}\n" + "".join(f"+{line}\n" for line in text.split("\n")[:-1]))

    def edit(self, name, old, new):
        before = (self.root / name).read_text("utf-8")
        _save(self.root / name, after := before.replace(old, new, 1))
        hunks = "".join("\n".join(["@@", *lines, ""]) for lines in _hunks(before, after))
        return self.patch(f"*** Update File: {name}\n{hunks}")

    def patch(self, body, output="Success. Updated the following files:"):
        call = {"type": "custom_tool_call", "name": "apply_patch", "input": f"*** Begin Patch\n{body}*** End Patch"}
        return self._call(call, output)

    def _call(self, call, output):
        id = f"call_{self.id}_{self.count:016}"
        self.record("response_item", call_id=id, **call)
        return self.record("response_item", type=f"{call['type']}_output", call_id=id, output=output)


def _save(path, text):
    before = path.read_text("utf-8") if path.exists() else None
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", newline="")
    return before


def _hunks(before, after):
    hunks = []
    for line in list(unified_diff(before.split("\n"), after.split("\n"), lineterm=""))[2:]:
        if line.startswith("@@"):
            hunks.append([])
        else:
            hunks[-1].append(line)
    return hunks
