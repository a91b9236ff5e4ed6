"""What is to be said of a run wherever it is shown: which model it is, and what qualifies its figures."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rejoinder.tasks import FEWEST_CLUSTERS_TO_COVER

from ..pages import counted
from .result import Estimate, ModelRecord, Result, TaskResult
from .revisions import doubt_of

Answer = Literal["yes", "no", "unknown"]


class Caution(NamedTuple):
    text: str
    """A sentence, without its full stop."""
    brief: str
    """For a footnote that several runs share, or a label beside the model's name. It has no counts."""


def _plain(text: str) -> Caution:
    return Caution(text, text)


TRAINED_ON = _plain("The model was trained on the task's corpus")
_AS_STORED = _plain("The task is not at hand, so these are the run's stored figures, unchecked")
_FEW_CLUSTERS = _plain(
    f"With under {FEWEST_CLUSTERS_TO_COVER} independent items or clusters, an interval may miss too often"
)
_TIES = _plain("Ties decided some items, which got partial credit")


@dataclass(frozen=True)
class Description:
    result: Result
    answers: Mapping[str, Answer] = field(default_factory=dict)
    """Whether the model was trained on each corpus, as an entry's submitter says."""

    @property
    def setting(self) -> str:
        """How the model was run, in a few words."""
        model = self.result.model
        if model.is_served:
            parts = ["served", model.options.get("format"), f"by {model.options.get('scored_by')}"]
        else:
            parts = [model.kind, model.dtype, model.options.get("quantization"), model.device]
        return ", ".join(filter(None, parts))

    @property
    def cautions(self) -> list[Caution]:
        """Those that hold for the whole run."""
        model = self.result.model
        found = []
        if model.is_served:
            text = "The model was reached through a server, so its weights are not pinned"
            found.append(Caution(text, "served, not pinned"))
        if model.dtype in ("bfloat16", "float16"):
            found.append(Caution(f"The model was scored in {model.dtype}, which can flip close decisions", model.dtype))
        if "quantization" in model.options:
            quantized = f"quantized ({model.options['quantization']})"
            found.append(Caution(f"The weights were {quantized}", quantized))
        doubt = doubt_of(self.result)
        if doubt:
            found.append(Caution(doubt.removesuffix("."), "scoring corrected since"))
        for warning in model.warnings:
            found.append(Caution(f"Loading gave this warning: {warning.removesuffix('.')}", "warned at load"))
        if self.result.partial:
            text = f"The run is PARTIAL: it has a sample of up to {self.result.limit} items a task (--limit)"
            found.append(Caution(text, "partial"))
        return found

    @property
    def labels(self) -> list[str]:
        """The same cautions, for a table with a line for each model."""
        return list(dict.fromkeys(caution.brief for caution in self.cautions))

    def trained_on(self, corpora: Iterable[str]) -> Answer:
        """Yes for any of a task's corpora, and no only for all of them."""
        known = known_corpora(self.result.model)
        answers = {"yes" if corpus.casefold() in known else self.answers.get(corpus, "unknown") for corpus in corpora}
        if "yes" in answers:
            return "yes"
        return "no" if answers == {"no"} else "unknown"

    def cautions_on(self, figures: TaskResult, *, is_stored: bool = False) -> list[Caution]:
        """Those that hold for one task, of which `figures` are shown."""
        found = [_AS_STORED] if is_stored else []
        if self.trained_on(_corpora_in(figures.definition)) == "yes":
            found.append(TRAINED_ON)
        headline = figures.metrics.get(figures.headline)
        return found + flaws_of(figures) + ([_FEW_CLUSTERS] if headline and headline.few_clusters else [])


def flaws_of(figures: TaskResult) -> list[Caution]:
    """The ways in which a task could not be scored exactly."""
    found = []
    if figures.truncated_stimuli:
        cut = counted(figures.truncated_stimuli, "stimulus was", "stimuli were")
        found.append(Caution(f"{cut} cut to fit the model", "Some texts were cut to fit the model"))
    if figures.unknown_tokens:
        unknown = counted(figures.unknown_tokens, "token or character", "tokens or characters")
        found.append(Caution(f"The tokenizer did not know {unknown}", "The tokenizer did not know some of the text"))
    if figures.straddling_tokens:
        beyond = "reached beyond the slot or response"
        found.append(Caution(f"{counted(figures.straddling_tokens, 'scored token')} {beyond}", f"Some tokens {beyond}"))
    for doubt in figures.answer_doubts:
        brief = "Some answers fitted no option, or had no probability from the server"
        found.append(Caution(doubt[0].upper() + doubt[1:], brief))
    return found


def cautions_of_estimate(estimate: Estimate) -> list[Caution]:
    """For a view that does not show an estimate's counts."""
    return [caution for caution, count in ((_TIES, estimate.ties), (_FEW_CLUSTERS, estimate.few_clusters)) if count]


def caution_lines(by_subject: Mapping[str, Iterable[Caution]]) -> list[str]:
    """Each caution once, followed by the tasks or the models that it is about."""
    subjects: dict[str, list[str]] = {}
    for subject, cautions in by_subject.items():
        for caution in cautions:
            subjects.setdefault(caution.text, []).append(subject)
    return [f"{text}: {', '.join(names)}." for text, names in subjects.items()]


def known_corpora(model: ModelRecord) -> set[str]:
    """What the checkpoint's own training record says it saw, in lower case."""
    return {name.casefold() for name in _corpora_in(model.training)}


def _corpora_in(record: Mapping[str, object] | None) -> list[str]:
    corpus = (record or {}).get("corpus")
    names = corpus if isinstance(corpus, list) else [corpus]
    return [name for name in names if name and isinstance(name, str)]


def identity(model: ModelRecord) -> str:
    """Equal for one checkpoint scored in one way, under whichever of its names."""
    served_name = model.id.replace("\\", "/").rpartition("/")[2].removeprefix("openai:")
    key = [model.checkpoint or served_name, model.base, model.kind, model.dtype, model.options]
    return hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()


def have_same_weights(one: ModelRecord, other: ModelRecord) -> bool:
    """Whether that can be shown. A server may give one name to several models."""
    if one.is_served or other.is_served:
        return one.signature is not None and one.signature == other.signature
    return (one.checkpoint or one.id, one.base) == (other.checkpoint or other.id, other.base)
