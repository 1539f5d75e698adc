from tests.benchmarks.suggest_accuracy import score  # noqa: F401
