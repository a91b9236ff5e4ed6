"""Tasks that ask the model a question, and take the distribution over its options for the answer."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from rejoinder.model_adapters.requests import Request, Score

from ..abilities import Ability, ModelKind
from ..definition.document import Key, Mistake
from ..definition.spec import TaskSpec
from ..errors import TaskError
from ..metrics.measures import DECIMALS, Record
from ..stimuli.design import Design
from ..stimuli.questions import Question
from ..stimuli.stimulus import Stimulus, by_question
from .base import Columns, Rule, ScoredTask

KEYS_OF_A_PROMPT = ("options", "option_labels", "option_orders", "same_items_as", "bare_labels")
_KEYS_OF_OTHER_KINDS = ("text", "context", "response", "negatives", "score", "probe")
_ORDERS = {
    "rotated": "once with each option in first place",
    "reversed": "with the options forwards and backwards",
    "fixed": "once, with the options as written",
}
_SUM_SLACK = 1e-6
# Half precision can round a distribution to a little over 1.
_MOST_IN_ALL = 1.05


class PromptTask(ScoredTask):
    """A stimulus is one option of a question, and its score is that option's share of the answer."""

    needs = (Ability.ANSWERS,)
    counts = ("unanswered", "unlisted")

    def __init__(self, spec: TaskSpec) -> None:
        super().__init__(spec)
        for key in _KEYS_OF_OTHER_KINDS:
            if getattr(spec, key):
                raise Mistake((key,), f"`{key}` does not go with `prompt`, where the model is asked. Remove it.")
        if not spec.options:
            raise Mistake(("prompt",), "a prompt needs `options`, as in `options: [Yes, No]`.")
        self._lists_options = Design(spec).lists_options
        if not self._lists_options and spec.option_labels != "texts":
            raise Mistake(
                ("prompt",),
                "the model cannot know the options' labels. Put {{options}} where they are to be listed, or have it "
                "answer in their own words with `option_labels: texts`.",
            )

    def marked_names(self) -> dict[str, Key]:
        return {}

    def requests(self, stimulus: Stimulus, model: ModelKind) -> tuple[Request, ...]:
        """Every label in every order, since an option's share depends on the others."""
        question = _question(stimulus)
        own = list(question.options).index(stimulus.condition[-1])
        count = len(question.options)
        return tuple(
            Request(
                showing.labels[option],
                context=(showing.prompt,),
                start_token=self.start_token,
                is_answer=True,
                other_forms=None if self.spec.bare_labels else showing.other_forms[option],
                longer_answers=showing.longer_answers[option],
            )
            for showing in question.showings
            for option in (*range(own, count), *range(own))
        )

    def record(self, stimulus: Stimulus, answers: Sequence[Score], model: ModelKind) -> dict[str, float]:
        """An order in which no option got any probability is counted, and gives no option a share."""
        count = len(_question(stimulus).options)
        by_order = [answers[first : first + count] for first in range(0, len(answers), count)]
        inside = [math.fsum(map(_probability, order)) for order in by_order]
        if max(inside) > _MOST_IN_ALL:
            raise TaskError(
                f"{self.spec.name}, {stimulus.label}: the options' probabilities add up to {max(inside):.2f}, so for "
                "this model one answer includes another. Use `option_labels: numbers`."
            )
        shares = [_probability(order[0]) / total for order, total in zip(by_order, inside, strict=True) if total > 0]
        return {
            "score": round(fmean(shares), DECIMALS) if shares else 0.0,
            "outside": round(fmean(max(0.0, 1 - total) for total in inside), DECIMALS),
            "unanswered": len(by_order) - len(shares),
            "unlisted": sum(order[0].value is None and not order[0].logprobs for order in by_order),
        }

    def tally(self, stimuli: Sequence[Stimulus], records: Sequence[Record]) -> dict[str, Any]:
        firsts = [options[0] for options in by_question(stimuli)]
        return {
            "prompts": sum(len(_question(stimuli[index]).showings) for index in firsts),
            "outside": round(fmean(records[index]["outside"] for index in firsts), 10),
            "unanswered": int(sum(records[index]["unanswered"] for index in firsts)),
            "unlisted": int(sum(record["unlisted"] for record in records)),
        }

    def fields(self, model: ModelKind) -> tuple[str, ...]:
        return ("score", "outside", "unanswered", "unlisted")

    def rules(self, model: ModelKind, columns: Columns) -> Iterator[Rule]:
        for name in ("score", "outside"):
            yield f"'{name}' is no probability", (columns[name] >= 0) & (columns[name] <= 1)

    def joint_rules(self, stimuli: Sequence[Stimulus], model: ModelKind, columns: Columns) -> Iterator[Rule]:
        first_of = np.empty(len(stimuli), dtype=np.intp)
        for options in by_question(stimuli):
            first_of[options] = options[0]
        orders = np.array([len(_question(stimulus).showings) for stimulus in stimuli])
        for name in ("outside", "unanswered"):
            yield f"the options of one question differ in '{name}'", columns[name] == columns[name][first_of]
        for name in self.counts:
            yield f"'{name}' is more than the number of orders", columns[name] <= orders
        sums = np.bincount(first_of, columns["score"])[first_of]
        is_answered = columns["unanswered"] < orders
        yield "the options' scores do not add up to one answer", np.abs(sums - is_answered) <= _SUM_SLACK

    def score_name(self, model: ModelKind, measure: str | None) -> str:
        return "the option's share of the answer"

    def explanation(self) -> Iterator[str]:
        orders = _ORDERS[self.spec.option_orders] if self._lists_options else "once"
        yield f"Each question is asked {orders}, and answered by the options' {self.spec.option_labels}"
        yield "An option's score is its share of the probability that the options get, averaged over the orders"


def _question(stimulus: Stimulus) -> Question:
    assert stimulus.question
    return stimulus.question


def _probability(answer: Score) -> float:
    """A server gives nothing for a label that is not among the tokens that it lists."""
    if answer.value is not None:
        return answer.value
    return math.exp(math.fsum(answer.logprobs)) if answer.logprobs else 0.0
