"""Drives an installed `pathlore` as its users do, in a scratch home."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

from tests.benchmarks.harness.timing import Sample
from tests.support import Workspace

_STOPWATCH = [sys.executable, "-I", "-S", Path(__file__).with_name("stopwatch.py")]


class Product(Workspace):
    """A home, and an empty git project. Each keyword is a setting."""

    def __init__(self, program, scratch, root=None, **settings):
        self.program, self.folder = program, Path(tempfile.mkdtemp(dir=scratch))
        super().__init__(root or self.folder / "project")
        self.home = self.folder / "home"
        self.home.mkdir()
        # Nothing but git is on PATH, so `doctor` finds none of the user's agents to run.
        (self.folder / "git").symlink_to(shutil.which("git"))
        self.env = {
            "PATH": str(self.folder),
            "LANG": "C.UTF-8",
            "HOME": str(self.home),
            "PATHLORE_HOME": str(self.home / "pathlore"),
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "CODEX_HOME": str(self.home / ".codex"),
            **{f"PATHLORE_{name.upper()}": str(value) for name, value in settings.items()},
        }
        (self.home / ".gitconfig").write_text("[gc]\nauto = 0\n[maintenance]\nauto = false\n")
        self.git("init", "-q")

    def in_process(self):
        """Within this context, code that is called directly sees the scratch home too."""
        return mock.patch.dict(os.environ, self.env, clear=True)

    def git(self, *arguments):
        with self.in_process():
            return super().git(*arguments)

    def time(self, *arguments, says="", **options):
        """Times a command of pathlore's, whose output must hold `says`."""
        sample = self.time_program(self.program, *arguments, **options)
        assert says in sample.output, f"`pathlore {arguments[0]}` did not say {says!r}, but {sample.output[:300]!r}"
        return sample

    def time_program(self, *command, stdin="", code=0, **options):
        process = Process(self, command, **options)
        output = process.communicate(stdin.encode())[0].decode()
        assert process.returncode == code, (
            f"{command} ended with {process.returncode}: {process.complaints() or output[:300]}"
        )
        return process.sample()._replace(output=output)

    def json(self, *arguments, **options):
        return json.loads(self.time(*arguments, "--json", **options).output)

    def import_notes(self, rows):
        file = self.folder / "notes.jsonl"
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return self.time("import", file)


class Process(subprocess.Popen):
    """A program in the product's project, under the stopwatch. `prefix` starts the stopwatch, and so is not timed."""

    def __init__(self, product, command, env=None, prefix=()):
        folder = Path(tempfile.mkdtemp(dir=product.folder))
        self._report, self._errors = folder / "report", folder / "errors"
        with self._errors.open("wb") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            line = [*prefix, *_STOPWATCH, self._report, *map(str, command)]
            super().__init__(line, cwd=product.root, env=product.env | (env or {}), **pipes)

    def __exit__(self, *error):
        self.terminate()
        super().__exit__(*error)

    def complaints(self):
        return self._errors.read_text("utf-8", "replace").strip()[-500:]

    def sample(self):
        """Once it has ended."""
        return Sample(*map(float, self._report.read_text().split()))
