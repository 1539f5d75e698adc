"""Projects with a `.notra/` folder of made-up practices."""

import json
import random
from itertools import accumulate

from tests.benchmarks.data.code import module

# Not a plain word, which would be looked for without loading the regex engine.
_RULE = "---\nid: rule-eval\ntype: rule\ntitle: Never call eval\nforbid:\n  - 'eval[(]'\n---\n"


class Store:
    """Fills a product's project: a rule with a pattern, and three practices for each source file."""

    def __init__(self, product, nodes):
        self.product, self.chance = product, random.Random(1)
        syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
        self._words = ["".join(self.chance.choices(syllables, k=3)) for _ in range(20_000)]
        self._weights = list(accumulate(1 / (rank + 10) for rank in range(len(self._words))))
        self.paths = [f"src/{self._words[n % 40]}/{self.text(2).replace(' ', '_')}.py" for n in range(nodes // 3)]
        self.titles = [self.text(7) for _ in range(nodes)]
        product.write({path: module(number, 40) for number, path in enumerate(self.paths)})
        product.time("init")
        product.write({".notra/rules/rule-eval.md": _RULE})
        for number, title in enumerate(self.titles):
            self.write_practice(number, title)
        product.commit()

    def text(self, length):
        """Made-up words, as unevenly used as real ones."""
        return " ".join(self.chance.choices(self._words, cum_weights=self._weights, k=length))

    def write_practice(self, number, title):
        self.product.write(practice_file(number, title, self.text(30), self.chance.sample(self.paths, 2)))


def practice_file(name, title, summary, paths):
    evidence = "".join(f"  - {json.dumps(path, ensure_ascii=False)}\n" for path in paths)
    quoted = json.dumps(" ".join(title.split()), ensure_ascii=False)
    head = f"id: practice-{name}\ntype: practice\ntitle: {quoted}\nsource_evidence:\n{evidence}"
    return {f".notra/practices/practice-{name}.md": f"---\n{head}---\n\n## Summary\n\n{summary}\n"}
