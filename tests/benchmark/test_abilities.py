"""One rule says which tasks a model can do, for a run and for its verification."""

import pytest
from studies import Seeded, replace_in, write_study

import rejoinder
from rejoinder.model_adapters.options import KINDS
from rejoinder.tasks import MODEL_KINDS


class Overlap:
    name = fingerprint = "overlap"
    kind = "pair"

    def score(self, requests):
        return [len(set(request.text) & set(request.context[0])) for request in requests]


def test_tasks_know_every_kind_that_a_model_can_be_loaded_as():
    assert set(KINDS) <= MODEL_KINDS.keys()


def test_an_adapter_without_token_states_skips_the_probe_and_verifies(cli, published_data, tmp_path):
    result = rejoinder.evaluate(Seeded("mine"), tasks="clause_probe,bundled_target_preference", out=tmp_path)
    assert "token states" in result["not_applicable"]["clause_probe"]
    assert cli("verify", tmp_path).code == 0


@pytest.mark.parametrize(("headline", "is_done"), [("best", True), ("by_peak", False)])
def test_a_pair_scorer_has_the_metrics_that_need_no_tokens(tmp_path, headline, is_done):
    replace_in(write_study(tmp_path) / "choice.yaml", "1/3}", "1/3}\n  by_peak: {top: 1, measure: max}")
    replace_in(tmp_path / "choice.yaml", f"{headline}: {{", f"{headline}: {{headline: true, ")
    result = rejoinder.evaluate(Overlap(), tasks=[tmp_path / "choice.yaml", tmp_path / "agreement.yaml"])
    assert "a sentence's tokens" in result["not_applicable"]["agreement"]
    if is_done:
        assert list(result["tasks"]["choice"]["metrics"]) == ["best"]
    else:
        assert "token surprisals" in result["not_applicable"]["choice"]


class Scaled:
    """Gives the same order at any scale."""

    name = "scaled"

    def __init__(self, kind, scale):
        self.kind, self.scale = kind, scale

    def score(self, requests):
        for request, answer in zip(requests, Seeded("scaled").score(requests), strict=True):
            value = answer.logprobs[0] * self.scale
            yield value if self.kind == "pair" else rejoinder.Score([value], [(0, len(request.text))])


@pytest.mark.parametrize("kind", ["pair", "causal"])
def test_tiny_scores_keep_their_order(tmp_path, kind):
    claim = "claim: {holds: 'true > max(negative1, negative2)'}"
    replace_in(write_study(tmp_path) / "choice.yaml", "1/3}", f"1/3}}\n  {claim}")
    usual, tiny = (
        rejoinder.evaluate(Scaled(kind, scale), tasks=tmp_path / "choice.yaml")["tasks"]["choice"]["metrics"]
        for scale in (1, 1e-11)
    )
    assert tiny == usual and "ties" not in tiny["claim"]
