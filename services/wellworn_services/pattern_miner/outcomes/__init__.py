"""Outcome patterns, as a pure function of a skill's invocations."""

from wellworn_services.pattern_miner.outcomes.samples import Sample, Subject, samples_of
from wellworn_services.pattern_miner.outcomes.study import study, triggered

__all__ = ["Sample", "Subject", "samples_of", "study", "triggered"]
