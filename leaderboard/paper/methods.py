"""A methods paragraph. Every statement rests on a field of the result, and what it does not record is left out."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from typing import Literal, NamedTuple

from rejoinder.tasks import MEASURES, Ability, TaskSpec, of_a_model

from ..markup import latex, without_html
from ..pages import counted, printable
from ..reports.plain_words import as_sentence
from ..reports.sections import TaskSection, sections
from ..reports.wording import listed
from ..runs.files import Run
from ..runs.result import ModelRecord, Result, ResultError
from . import references
from .references import BibEntry

_KINDS = {
    "causal": "a causal language model",
    "masked": "a masked language model",
    "seq2seq": "an encoder-decoder model",
    "cross_encoder": "a cross-encoder",
    "bi_encoder": "a bi-encoder",
    "next_sentence": "a next-sentence classifier",
    "embedding": "a sentence-embedding model",
    "pair": "a scorer of context-response pairs",
}
_FORMATS = {
    "chat": "Dialogues were written by the model's chat template, with the response as the assistant's finished reply.",
    "turngpt": "The turns of a dialogue were separated by the model's turn token.",
}
_INTERVALS = {
    "jackknife": "from a jackknife that leaves out one cluster at a time",
    "percentile": "from a percentile bootstrap with 2,000 resamples of whole clusters",
}
_ORDERS = {"rotated": "in every rotation", "reversed": "forwards and backwards", "fixed": "in one order"}
_STATED_OPTIONS = ("quantization", "format", "system", "pll", "start_token")


class Statement(NamedTuple):
    text: str
    """One or more sentences, without the last full stop if it has sources."""
    sources: Sequence[BibEntry] = ()


def methods_text(run: Run, style: Literal["text", "latex", "bibtex"]) -> str:
    """`text` is the paragraph and then its BibTeX. The other two are those halves, for a `.tex` and a `.bib` file."""
    parts = sections([run], with_tokens=False)
    if not parts:
        raise ResultError("This run holds no task that its model could do, so there is nothing to describe.")
    statements = [*_model(run.result), *_scoring(run, parts), *_tasks(parts), *_statistics(run.result, parts)]
    statements += _cautions(run, parts)
    for gap in _gaps(run.result, parts):
        warnings.warn(printable(gap), stacklevel=2)
    entries = {entry.key: entry for statement in statements for entry in statement.sources}
    bibliography = "\n\n".join(entry.bibtex for entry in entries.values())
    if style == "bibtex":
        return bibliography
    if style == "latex":
        return "\n".join(map(_in_latex, statements))
    return f"{without_html(' '.join(map(_in_text, statements)))}\n\n{bibliography}"


def _in_text(statement: Statement) -> str:
    credits = [entry.citation for entry in statement.sources if entry.citation]
    # A task's own citation already names the papers that were recognised in it.
    own = [credit.rstrip(".") for credit in credits if not any(credit in other != credit for other in credits)]
    return as_sentence(f"{statement.text} [{'; '.join(own)}]" if own else statement.text)


def _in_latex(statement: Statement) -> str:
    if not statement.sources:
        return latex(as_sentence(statement.text))
    return rf"{latex(statement.text)}~\cite{{{','.join(entry.key for entry in statement.sources)}}}."


def _model(result: Result) -> Iterator[Statement]:
    model = result.model
    name = model.id if model.commit else _last_part(model.id)
    text = f"We evaluated {name}"
    if model.commit:
        text += f" (commit {model.commit[:12]})"
    elif model.weights_hash:
        text += f" (weights hash {model.weights_hash[:12]})"
    text += f", {_KINDS.get(model.kind, f'a model of the kind {model.kind}')}"
    if model.parameters:
        text += f" with {model.parameters:,} parameters"
    yield Statement(text, list(filter(None, [references.model_entry(name, model)])))
    if model.base:
        yield Statement(f"It is a PEFT adapter on {_checkpoint(model.base)}")
    if model.training and "base" in model.training and "corpus" in model.training:
        yield Statement(f"It was trained from {_checkpoint(str(model.training['base']))} on {model.training['corpus']}")
    if model.is_served:
        yield Statement(f"It was run on {result.created[:10]}")
    elif model.engine != "custom":
        yield Statement(f"It was run in {model.dtype} on the device {model.device}")
    others = [f"{option}={value}" for option, value in model.options.items() if option not in _STATED_OPTIONS]
    if others:
        yield Statement(f"Its settings were {listed(others)}")
    own_version = result.libraries.get("rejoinder")
    if own_version:
        libraries = [f"{library} {number}" for library, number in result.libraries.items() if library != "rejoinder"]
        using = f", using {listed(libraries)}" if libraries else ""
        yield Statement(
            f"Scores were computed with Rejoinder {own_version}{using}", [references.software_entry(own_version)]
        )


def _last_part(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


def _checkpoint(fingerprint: str) -> str:
    name, _, commit = fingerprint.rpartition("@")
    return f"{name} (commit {commit[:12]})" if name else f"the checkpoint {_last_part(fingerprint)}"


def _scoring(run: Run, parts: Sequence[TaskSection]) -> Iterator[Statement]:
    model = run.result.model
    specs = [section.spec for section in parts if section.spec]
    if "pll" in model.options and (len(specs) < len(parts) or any(spec.score for spec in specs)):
        text = "Each scored token was masked in turn, which gives a pseudo-log-likelihood"
        yield Statement(text, [references.PAPERS["salazar2020"]])
        if model.options["pll"] == "within_word_l2r":
            text = "The later tokens of its word, taken as what stands between spaces, were masked with it"
            yield Statement(text, [references.PAPERS["kauf2023"]])
    if model.options.get("format") in _FORMATS and any(spec.response for spec in specs):
        yield Statement(_FORMATS[model.options["format"]])
    # A chat has no start token of ours.
    asked = [section.entries[0].result for section in parts if section.spec and section.spec.prompt]
    if asked and (model.options.get("format") == "chat" or model.asks_as_chat):
        chats = [result for result in asked if result.start_token is None]
        which = "Each prompt" if len(chats) == len(asked) else "Each prompt that had no start token"
        if chats:
            yield Statement(f"{which} was the user's message in a chat")
    if "system" in model.options and any(spec.response or spec.prompt for spec in specs):
        yield Statement(f'The system prompt was "{model.options["system"]}"')
    ways = ((_way_of_scoring(section, section.spec, model) if section.spec else "", section) for section in parts)
    yield from _for_tasks(ways, parts)
    yield from _for_tasks(((_cuts(section.spec), section) for section in parts if section.spec), parts)
    yield from _for_tasks(((_start(section), section) for section in parts), parts)


def _for_tasks(clauses: Iterable[tuple[str, TaskSection]], parts: Sequence[TaskSection]) -> Iterator[Statement]:
    """A clause that holds of several tasks is stated once."""
    names: dict[str, list[str]] = {}
    for clause, section in clauses:
        if clause:
            names.setdefault(clause, []).append(section.name)
    for clause, tasks in names.items():
        if len(tasks) == len(parts):
            yield Statement(clause[0].upper() + clause[1:])
        else:
            yield Statement(f"In {listed(tasks)}, {clause}")


def _way_of_scoring(section: TaskSection, spec: TaskSpec, model: ModelRecord) -> str:
    if spec.probe:
        return (
            f"a classifier with {counted(spec.probe.hidden_units, 'hidden unit')} was trained on the tokens' "
            f"last-layer states, and tested on a held-out share of {spec.probe.test_share:g}"
        )
    if spec.words:
        corrected = "with" if _was_corrected(section, spec.words.word_boundary) else "without"
        return (
            f"a word's surprisal was the sum of its tokens', {corrected} a correction for the word boundary, and a "
            "text longer than the model's context was read in windows that overlap by half"
        )
    if spec.prompt:
        return (
            f"the model was asked to answer with the options' {spec.option_labels}, with the options "
            f"{_ORDERS[spec.option_orders]}; its answer was the distribution over them, averaged over the orders"
        )
    if spec.score is None:
        return ""
    method = spec.score.method(model.abilities)
    # The headline may read another measure than the task's score.
    measure: str | None = spec.metrics[spec.headline].measure
    if spec.response:
        if Ability.RESPONSE_TOKENS not in model.abilities.gives:
            return "a response got the model's score for its pairing with the context"
        measure = measure or method.measure
        way = f"a response was scored by its {MEASURES[str(measure)].words}"
        if spec.speakers and "format" not in model.options and model.engine != "custom":
            way += f", with each turn on a line after its speaker's label ({' or '.join(spec.speakers)})"
            way += " and any token that ended the response's line scored with it"
        return way
    amount = "mean token" if method.is_a_mean_under(measure) else "total"
    if method.regions:
        which = "the region" if len(method.regions) == 1 else "each of the regions"
        return f"{which} {listed(method.regions)} was scored by its {amount} log-probability, and an empty one by 0"
    if method.slot:
        return f"a text was scored by the {amount} log-probability of its part {method.slot}"
    if method.measure:
        return f"a text was scored by its {MEASURES[of_a_model(measure) or method.measure].words}"
    return ""


def _cuts(spec: TaskSpec) -> str:
    cuts = []
    if spec.context_turns:
        cuts.append(f"a context was cut to its last {counted(spec.context_turns, 'turn')}")
    if spec.turn_words:
        words = counted(spec.turn_words, "word")
        cuts.append(f"each turn of a context was cut to its last {words}, and a response to its first {words}")
    return "; ".join(cuts)


def _was_corrected(section: TaskSection, as_asked: bool | None) -> bool:
    """By default that depends on the model, so the records say it."""
    return bool(section.entries[0].run.lines[section.name][0].get("word_boundary", as_asked))


def _start(section: TaskSection) -> str:
    start = section.entries[0].result.start_token
    if start is None:
        return ""
    if start:
        return f'each text followed the start token "{start}"'
    if section.spec and section.spec.score and section.spec.text:
        return "texts had no start token, so their first token was not scored"
    return "texts had no start token"


def _tasks(parts: Sequence[TaskSection]) -> Iterator[Statement]:
    for section in parts:
        result = section.entries[0].result
        spec = section.spec
        size = counted(result.items, "item")
        if result.partial:
            size = f"only a seeded sample of {size}"
        elif spec and spec.sample:
            size = f"a seeded sample of {size}"
        stimuli = len(section.entries[0].run.lines.get(section.name, []))
        if stimuli > result.items:
            size += f" with {stimuli:,} stimuli"
        role = "control task" if section.is_control else "task"
        sources = references.entries_of_citation(spec.citation) if spec else []
        yield Statement(f"The {role} {section.name} (version {result.version}) had {size}", sources)
        meaning = section.meaning(section.headline)
        yield Statement(
            f"Its metric was {section.headline}: {meaning}" if meaning else f"Its metric was {section.headline}"
        )
        if result.answers:
            yield Statement(f"On average, {result.answers.outside:.1%} of an answer went to no option")
        if result.carried_from:
            libraries = listed([f"{library} {number}" for library, number in result.carried_from.libraries.items()])
            yield Statement(f"Its scores are from an earlier run, with {libraries}")


def _statistics(result: Result, parts: Sequence[TaskSection]) -> Iterator[Statement]:
    if result.not_applicable:
        yield Statement(f"The model could not do {listed(list(result.not_applicable))}")
    yield from _for_tasks(((_intervals(section), section) for section in parts), parts)
    yield from _for_tasks(((_clusters(section), section) for section in parts), parts)
    yield from _for_tasks(((_recomputed(section), section) for section in parts), parts)
    for name, overall in result.overall.items():
        total = sum(overall.weights.values())
        if len(set(overall.weights.values())) == 1:
            mean = f"the mean of {listed(list(overall.weights))}"
        else:
            shares = [f"{task} ({weight / total:.3g})" for task, weight in overall.weights.items()]
            mean = f"the weighted mean of {listed(shares)}"
        yield Statement(f"The overall score {name} is {mean}, each scaled from chance (0) to its best value (1)")
    yield from map(Statement, result.notes)


def _intervals(section: TaskSection) -> str:
    result = section.entries[0].result
    if not result.metrics[result.headline].ci:
        return "the metric has no interval"
    method = result.interval_method
    return f"intervals are 95% confidence intervals {_INTERVALS.get(method, f'by the method {method}')}"


def _clusters(section: TaskSection) -> str:
    spec = section.spec
    if spec is None:
        return ""
    column = spec.cluster or (spec.dialogues and spec.dialogues.conversation)
    if not column and section.task and any(stimulus.cluster != stimulus.item for stimulus in section.task.stimuli):
        column = "context" if spec.response else "texts"
    return f"items with the same {column} formed a cluster" if column else "each item was its own cluster"


def _cautions(run: Run, parts: Sequence[TaskSection]) -> Iterator[Statement]:
    yield from (Statement(caution.text) for caution in run.description.cautions)
    texts = [(caution.text, section) for section in parts for caution in section.entries[0].cautions]
    yield from _for_tasks(((text[0].lower() + text[1:], section) for text, section in texts), parts)


def _recomputed(section: TaskSection) -> str:
    entry = section.entries[0]
    if not entry.has_new_figures:
        return ""
    return f"the figures were derived again from the stored scores with Rejoinder {version('rejoinder')}"


def _gaps(result: Result, parts: Sequence[TaskSection]) -> Iterator[str]:
    """What the author has to know that the paragraph leaves out."""
    if result.scoring_revision == 1:
        yield (
            "This result is from Rejoinder 0.1.0, which recorded no start token, no quantization and no tokens that "
            "reach beyond a slot. The paragraph is silent on them. Run the model again to have them stated."
        )
    if result.model.engine == "custom":
        yield "The model is an adapter of your own, so describe its precision and its handling of text yourself."
    for section in parts:
        if section.spec is None:
            yield f"The paragraph cannot say how {section.name} was scored. {section.why_not_loaded}"
        elif not section.spec.citation:
            yield f"{section.name} has no `citation`, so it has no reference."
