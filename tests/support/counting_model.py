"""A model of our own, for tests of runs and caches."""

import rejoinder
from rejoinder.tasks import draw


class Counting:
    """A deterministic model that remembers what it was asked."""

    name, kind, fingerprint = "counting", "causal", "v1"

    def __init__(self, before_batch=lambda asked: None):
        self.asked, self.before_batch = [], before_batch

    def score(self, requests):
        self.before_batch(self.asked)
        self.asked += requests
        return [rejoinder.Score([-draw(request.text) / 2**60], [(0, 1)]) for request in requests]
