"""Task files, their data, their stimuli and their metrics. Nothing here runs a model."""

from .abilities import CAUSAL, MODEL_KINDS, Ability, ModelKind, why_not_applicable
from .catalog import (
    BUILTIN,
    STARTER,
    SUITES,
    Reference,
    Suite,
    builtin_tasks,
    find_task,
    is_suite,
    load_suite,
    read_task,
)
from .definition.document import Document, read_document
from .definition.explaining import validated
from .definition.metric_keys import MetricSpec
from .definition.schema import json_schema
from .definition.section import Section, problem
from .definition.spec import TaskSpec
from .definition.suite_keys import Weight
from .errors import TaskError, suggest
from .files import atomic, beside, cache_folder, spreadsheet_safe
from .kinds import FLAWS, Columns, ScoredTask, ScoreTable, TextTask, word_scores
from .lint import lint
from .loading import build_task, check_task, load_task
from .measures import MEASURES, of_a_model
from .metrics import statistics
from .metrics.intervals import ALPHA, FEWEST_CLUSTERS_TO_COVER, INTERVAL_METHOD, interval_of, interval_of_difference
from .metrics.jackknife import Jackknife, jackknife, weighted_sum
from .metrics.kinds.answers import OfAnswers
from .metrics.measures import Record
from .metrics.metric import FIGURES_REVISION, Finding, ItemMean, Metric, estimate
from .metrics.registry import computed_kinds
from .metrics.statistics import Scale, Statistic
from .overall import Term, check_counts_overall, overall_estimate, overall_terms
from .reading import read_source
from .seeded import draw, shuffled
from .soundness import load_sound_task
from .sources import NAMED, Table, fetch, generate_items, load_named, name_key, plain_label, read_file
from .stimuli.answers import RaterAnswer, answers_to
from .stimuli.building import Stimulus, by_item
from .stimuli.characters import as_people_saw, odd_characters
from .stimuli.dialogues import conversation_turns
from .stimuli.passages import Passage, join_words
from .stimuli.stimulus import by_question
from .task import Task, needs_of

__all__ = [
    "ALPHA",
    "BUILTIN",
    "CAUSAL",
    "FEWEST_CLUSTERS_TO_COVER",
    "FIGURES_REVISION",
    "FLAWS",
    "INTERVAL_METHOD",
    "MEASURES",
    "MODEL_KINDS",
    "NAMED",
    "STARTER",
    "SUITES",
    "Ability",
    "Columns",
    "Document",
    "Finding",
    "ItemMean",
    "Jackknife",
    "Metric",
    "MetricSpec",
    "ModelKind",
    "OfAnswers",
    "Passage",
    "RaterAnswer",
    "Record",
    "Reference",
    "Scale",
    "ScoreTable",
    "ScoredTask",
    "Section",
    "Statistic",
    "Stimulus",
    "Suite",
    "Table",
    "Task",
    "TaskError",
    "TaskSpec",
    "Term",
    "TextTask",
    "Weight",
    "answers_to",
    "as_people_saw",
    "atomic",
    "beside",
    "build_task",
    "builtin_tasks",
    "by_item",
    "by_question",
    "cache_folder",
    "check_counts_overall",
    "check_task",
    "computed_kinds",
    "conversation_turns",
    "draw",
    "estimate",
    "fetch",
    "find_task",
    "generate_items",
    "interval_of",
    "interval_of_difference",
    "is_suite",
    "jackknife",
    "join_words",
    "json_schema",
    "lint",
    "load_named",
    "load_sound_task",
    "load_suite",
    "load_task",
    "name_key",
    "needs_of",
    "odd_characters",
    "of_a_model",
    "overall_estimate",
    "overall_terms",
    "plain_label",
    "problem",
    "read_document",
    "read_file",
    "read_source",
    "read_task",
    "shuffled",
    "spreadsheet_safe",
    "statistics",
    "suggest",
    "validated",
    "weighted_sum",
    "why_not_applicable",
    "word_scores",
]
