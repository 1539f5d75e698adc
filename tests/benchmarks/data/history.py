"""A cached corpus, made ready for one run."""

import json
import shutil

from tests.benchmarks.data.corpus import CODE_FOLDER, write_corpus


class History:
    """A copy of the corpus whose sessions all took place under `code`, so that a project there has them all."""

    def __init__(self, bench, megabytes, one_file=False):
        self.label = f"{megabytes} MB" if megabytes < 1000 else f"{megabytes // 1000} GB"
        name = self.label.replace(" ", "").lower() + "-one-file" * one_file
        corpus = bench.cached(name, lambda folder: write_corpus(folder, megabytes, one_file))
        self.truth = json.loads((corpus / "truth.json").read_text())
        self._bench, self._folder = bench, bench.folder / name
        self.claude, self.code = self._folder / "claude", self._folder / "code"
        old, new = CODE_FOLDER.encode(), json.dumps(str(self.code))[1:-1].encode()
        for file in corpus.rglob("*.jsonl"):
            copy = self._folder / file.relative_to(corpus)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with file.open("rb") as lines, copy.open("wb") as out:
                out.writelines(line.replace(old, new) for line in lines)

    def tokens(self, kind):
        return sum(model[kind] for model in self.truth["tokens"].values())

    def first_prompt(self, number):
        """That of one of the sessions. It has a word that no other has."""
        needle = self.truth["needles"][number]
        with next(self.claude.glob(f"projects/*/{needle['session']}.jsonl")).open("rb") as lines:
            return json.loads(next(lines))["message"]["content"]

    def unindexed(self, root=None):
        return self._bench.product(root, history_sources=self.claude, auto_sync="false")

    def indexed(self, in_project=False):
        """A new product with its own copy of the index, which is built once in a run."""
        if not (self._folder / "indexed").exists():
            builder = self.unindexed()
            builder.time("index")
            self.keep_index_of(builder)
        if in_project:
            shutil.rmtree(self.code, ignore_errors=True)
        product = self.unindexed(self.code if in_project else None)
        shutil.copytree(self._folder / "indexed", product.env["PATHLORE_HOME"])
        return product

    def keep_index_of(self, product):
        if not (self._folder / "indexed").exists():
            shutil.move(product.env["PATHLORE_HOME"], self._folder / "indexed")
