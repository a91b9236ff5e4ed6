"""A task's metrics and its way of scoring in plain words, for a reader who has not seen its file."""

from rejoinder.tasks import CAUSAL, MEASURES, MODEL_KINDS, ModelKind, TaskSpec, needs_of, why_not_applicable

_METRICS = {
    "holds": "Share of items for which {spec.holds} holds, where each name stands for that condition's score.",
    "mean": "Mean over the items of {spec.mean}, where each name stands for that condition's score.",
    "contrast": "Rank correlation between people's ratings and {spec.contrast}, where each name stands for that "
    "condition's score.",
    "predictions": "Share of items for which every one of the suite's predictions about surprisals holds.",
    "regression": "Held-out log-likelihood of {spec.regression.outcome}, in nats a word, that surprisal adds to a "
    "regression on length, position and frequency.",
    "top": "Share of items whose {spec.top} best-scored candidates hold as many correct ones as they can.",
    "mrr": "One divided by the place of the first correct candidate, averaged over the items (mean reciprocal rank).",
    "f1": "How well one cut-off on the score parts correct candidates from wrong ones (F1, at the best cut-off).",
    "spearman": "Rank correlation between people's ratings and the scores.",
    "pearson": "Linear (Pearson) correlation between people's ratings and the scores.",
    "ceiling": "The noise ceiling: how well a model that knew every true rating would correlate with these raters. "
    "It is the square root of their split-half reliability.",
    "accuracy": "Share of questions on which the model's likeliest option is a correct one.",
    "people_accuracy": "Share of people's answers that are correct.",
    "expected_rating": "Rank correlation between people's ratings and the mean rating of the model's answer.",
    "distance": "Share of the model's answer that would have to move to other options to match people's answers.",
    "probe_accuracy": "Share of held-out tokens that a small classifier labels correctly from the model's states.",
    "position_accuracy": "Share of held-out tokens that a small classifier labels correctly from their place alone.",
}


def describe_metric(task: TaskSpec, name: str) -> str:
    """The metric's own description, or else sentences made from its definition."""
    spec = task.metrics[name]
    if spec.description:
        return spec.description
    if spec.top == 1:
        sentences = ["Share of items whose best-scored candidate is a correct one."]
    else:
        sentences = [_METRICS.get(spec.kind, "A metric of the kind {spec.kind}.").format(spec=spec)]
    if spec.measure and spec.raw:
        sentences.append(f"The score is the {MEASURES[spec.measure].words}, with its own sign.")
    elif spec.measure:
        sentences.append(f"The score is {_directed(spec.measure)}.")
    if spec.per_item:
        sentences.append("It is computed within each item, and then averaged.")
    if spec.average_over:
        sentences.append(f"Scores are first averaged over {' and '.join(spec.average_over)}.")
    if spec.where:
        filters = [f"{column} is {' or '.join(values)}" for column, values in spec.where.items()]
        sentences.append(f"It counts only texts where {' and '.join(filters)}.")
    return " ".join(sentences)


def blind_in_words(spec: TaskSpec, metric: str) -> str:
    """What the figure is that a result gives as this metric's `blind`."""
    baseline = spec.metrics[metric].blind
    if baseline is None:
        return "a scorer that reads no context, and knows only how each reply fares in other items"
    if spec.metrics[baseline].measure == "wrong_context":
        return "the same model when each reply follows another dialogue's context"
    return "the same model when it cannot see the context"


def describe_scoring(task: TaskSpec) -> dict[str, str]:
    """For each group of models that can do the task, the score of one text that the headline is computed from."""
    if task.prompt:
        return {"Models that can be asked": "each option's share of the probability that they give to the options"}
    if task.score is None:
        return {}
    left_to_right, masked = _score_of(task, CAUSAL), _score_of(task, MODEL_KINDS["masked"])
    if left_to_right == masked:
        scores = {"Language models": left_to_right}
    else:
        scores = {"Causal models": left_to_right, "Masked models": masked}
    if why_not_applicable(needs_of(task), MODEL_KINDS["pair"]) is None:
        scores["Pair scorers"] = "the one number that they give the context and the response together"
    return scores


def _score_of(task: TaskSpec, model: ModelKind) -> str:
    assert task.score
    method = task.score.method(model)
    headline_measure = task.metrics[task.headline].measure
    if headline_measure not in (None, "total_logprob", "sentence_mean"):
        return _directed(str(headline_measure))
    if method.measure:
        return _directed(headline_measure or method.measure)
    amount = "mean log-probability" if method.is_a_mean_under(headline_measure) else "log-probability"
    return f"the {amount} of just the words under test, in their place in the text"


def _directed(measure: str) -> str:
    words = f"the {MEASURES[measure].words}"
    return words if MEASURES[measure].higher_is_better else f"{words}, where lower counts as a better fit"
