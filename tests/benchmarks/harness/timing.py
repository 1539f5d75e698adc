"""Samples, and taking them in turns."""

import time
from statistics import median, quantiles
from typing import NamedTuple


class Sample(NamedTuple):
    ms: float
    cpu_ms: float | None = None
    megabytes: float | None = None
    """The peak of the largest process."""
    output: object = None


class Series(list):
    """The samples of one job."""

    @property
    def ms(self):
        return median(sample.ms for sample in self)

    @property
    def p95(self):
        times = [sample.ms for sample in self]
        return quantiles(times, n=20, method="inclusive")[-1] if len(times) > 1 else times[0]

    @property
    def cpu_ms(self):
        return median(sample.cpu_ms for sample in self)

    @property
    def megabytes(self):
        return max((sample.megabytes for sample in self if sample.megabytes), default=None)

    def over(self, baseline):
        """The median of each round's ratio, which a change in the machine's speed hardly moves."""
        return median(ours.ms / theirs.ms for ours, theirs in zip(self, baseline, strict=True))

    def beyond(self, baseline):
        return Series(Sample(ours.ms - theirs.ms) for ours, theirs in zip(self, baseline, strict=True))


def timed(action, *arguments, **options):
    start = time.perf_counter()
    output = action(*arguments, **options)
    return Sample(1000 * (time.perf_counter() - start), output=output)


def take_turns(subjects, jobs, rounds, warm_up=0):
    """For each job's name, a Series for each subject. A job takes a subject and the round's number, and gives a Sample.

    Every round runs every job on every subject, so that a change in the machine's speed meets them all.
    """
    taken = {name: [Series() for _ in subjects] for name in jobs}
    for number in range(warm_up + rounds):
        for place, subject in enumerate(subjects):
            for name, job in jobs.items():
                sample = job(subject, number)
                if number >= warm_up:
                    taken[name][place].append(sample)
    return taken


def ratios(ours, baselines):
    """One for each subject."""
    return [series.over(baseline) for series, baseline in zip(ours, baselines, strict=True)]
