"""Tasks with a prompt: what the model is shown, and what its answers earn."""

import manual
import pytest
from questions import QUIZ, Answering, right_label, write_quiz

import rejoinder
from rejoinder.leaderboard.runs.migration import as_scored
from rejoinder.tasks import (
    CAUSAL,
    TaskError,
    TaskSpec,
    builtin_tasks,
    by_question,
    draw,
    load_sound_task,
    load_task,
    read_task,
)
from rejoinder.tasks.stimuli.questions import question_of

ASKED = [name for name in builtin_tasks() if read_task(name)[0].prompt]


def figures(task, probability):
    (result,) = rejoinder.evaluate(Answering(probability), tasks=[task], cache=False, progress=False)["tasks"].values()
    return {name: metric["value"] for name, metric in result["metrics"].items()} | result["answers"]


def showings(tmp_path, text):
    return load_task(write_quiz(tmp_path, text=text)).stimuli[0].question.showings


def test_each_option_is_in_each_place_once(tmp_path):
    first, second, third = showings(tmp_path, QUIZ)
    assert first.prompt == "Say which is true of 0.\n\n1) It is odd.\n2) It is even.\n3) It is neither.\nAnswer:"
    assert "1) It is even.\n2) It is neither.\n3) It is odd." in second.prompt
    assert [showing.labels for showing in (first, second, third)] == [("1", "2", "3"), ("3", "1", "2"), ("2", "3", "1")]


@pytest.mark.parametrize(
    ("keys", "labels"),
    [
        ("option_labels: letters\noption_orders: reversed", [("A", "B", "C"), ("C", "B", "A")]),
        ("option_orders: fixed", [("1", "2", "3")]),
        ("option_labels: texts", [("It is odd.", "It is even.", "It is neither.")] * 3),
    ],
)
def test_other_labels_and_orders(tmp_path, keys, labels):
    assert [showing.labels for showing in showings(tmp_path, QUIZ + keys)] == labels


def test_a_prompt_that_lists_no_options_is_asked_once(tmp_path):
    assert len(showings(tmp_path, QUIZ.replace("{{options}}", "") + "option_labels: texts")) == 1


def test_braces_and_blank_lines_stay(tmp_path):
    written = 'Reply as {"a": {"b": 1}} or {{"c": 2}}, {% x %}, {n}.\n\n\n    Of {{{n}}}'
    task = load_task(write_quiz(tmp_path, text=QUIZ.replace("Say which is true of {{n}}", written)))
    expected = 'Reply as {"a": {"b": 1}} or {{"c": 2}}, {% x %}, {n}.\n\n\n  Of {0}.\n\n1) '
    assert task.stimuli[0].context[0].startswith(expected)


def test_options_and_turns_from_cells_stay_text(tmp_path):
    (tmp_path / "t.csv").write_text(
        'talk,options,right\n"Hi.\nHello.\n{{talk}}","[""{{options}}"", ""b""]",1\nYo.,"[""c"", ""d"", ""e""]",3\n'
    )
    (tmp_path / "t.yaml").write_text(
        "data: t.csv\nprompt: '{{talk | turns}} {{listed}}'\nregions: {listed: '{{options}}'}\ncontext_turns: 2\n"
        "options: '{{options | list}}'\ncorrect: {option: '{{right}}'}\nmetrics: {a: {compute: accuracy, chance: 0.5}}"
    )
    task = load_task(tmp_path / "t.yaml")
    assert [showing.prompt for showing in task.stimuli[0].question.showings] == [
        "B: Hello.\nA: {{talk}} 1) {{options}}\n2) b",
        "B: Hello.\nA: {{talk}} 1) b\n2) {{options}}",
    ]
    assert task.metrics["a"].correct == [True, False, False, False, True]
    assert task.metrics["a"].chance_in_groups is None
    with pytest.raises(TaskError, match=r"guessing earns 0\.417"):
        load_sound_task(task.path)


def test_the_figures_of_a_model_that_knows(tmp_path):
    found = figures(write_quiz(tmp_path), lambda prompt, label: 0.6 if label == right_label(prompt) else 0.1)
    # Its answer is 3/4, 1/8, 1/8, and people's is 3/4 right and 1/4 neither.
    expected = {"accuracy": 1, "rating": 1, "distance": 0.125, "people": 0.75, "prefers_odd": 0.5}
    tally = {"prompts": 36, "outside": 0.2, "unanswered": 0, "unlisted": 0}
    assert {name: found[name] for name in expected | tally} == pytest.approx(expected | tally)


def test_a_liking_for_a_label_earns_chance(tmp_path):
    found = figures(write_quiz(tmp_path), lambda prompt, label: {"1": 0.7, "2": 0.2, "3": 0.05}[label])
    assert (found["accuracy"], found["prefers_odd"], found["rating"]) == (pytest.approx(1 / 3), 0.5, None)


def test_a_question_with_no_answer_earns_nothing_and_is_counted(tmp_path):
    def probability(prompt, label):
        return float(label == right_label(prompt) and "of 0." not in prompt and "of 1." not in prompt)

    with pytest.warns(UserWarning, match="6 of 36 prompts got no answer"):
        found = figures(write_quiz(tmp_path), probability)
    assert found["accuracy"] == pytest.approx(10 / 12)
    assert found["distance"] == pytest.approx((10 * 0.25 + 2) / 12)
    assert found["rating"] == pytest.approx((10 / 12) ** 0.5)


def test_a_model_that_never_answers_does_not_get_chance(tmp_path):
    with pytest.warns(UserWarning, match="36 of 36 prompts"):
        found = figures(write_quiz(tmp_path), lambda prompt, label: 0)
    assert (found["accuracy"], found["rating"], found["distance"], found["outside"]) == (0, None, 1, 1)
    assert (found["prefers_odd"], found["odd"]) == (0, None)


def test_answers_that_overlap_are_refused(tmp_path):
    with pytest.raises(TaskError, match=r"add up to 1\.80"):
        figures(write_quiz(tmp_path), lambda prompt, label: 0.6)


def test_the_hash_sees_the_prompt_the_labels_and_the_orders(tmp_path):
    texts = [
        QUIZ,
        QUIZ + "option_orders: reversed",
        QUIZ + "option_labels: letters",
        QUIZ.replace("\n\n  {{", "\n  {{"),
    ]
    assert len({load_task(write_quiz(tmp_path, text=text)).scoring_hash for text in texts}) == 4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{{options}}", "", "cannot know the options' labels"),
        ("{{n}}", "it", "every item would have the same text"),
        ("It is even.", "It is odd.", "two options are both"),
        ("item: id", "item: id\nscore: total", "`score` does not go with `prompt`"),
        ("item: id", "item: id\nconditions: {option: [a, b]}", "'option' is taken"),
        ("{compute: distance}", "{compute: spearman}", "not for a task with a prompt"),
        ("{compute: distance}", "{compute: distance, where: {option: odd}}", "needs all the options"),
        ("neither: It is neither.", "both: It is both.", "the rating that the option 'both' stands for"),
        (", neither: It is neither.", "", "the rating 0, which is none of its options"),
        ("It is neither.}", "It is odd. Really.}\noption_labels: texts", "begins with the option"),
        ("It is odd., even: It is even.", "1 (odd), even: 2 (even)", "would be listed under the label"),
        (
            "{odd: It is odd., even: It is even.,",
            "{1: '2', 2: '7',",
            "the text of one option and the number of another",
        ),
        (
            "It is even., neither: It is neither.}",
            "可能, neither: 可能不}\noption_labels: texts",
            "begins with the option",
        ),
        ("item: id", "item: id\nconditions: {frame: [a, b]}", "another wording of the prompt"),
        ("neither: It", "a: a, b: b, c: c, d: d, e: e, f: f, g: g, neither: It", "the limit is 9"),
    ],
)
def test_mistakes(tmp_path, old, new, message):
    assert old in QUIZ
    with pytest.raises(TaskError, match=message):
        load_task(write_quiz(tmp_path, text=QUIZ.replace(old, new, 1)))


def test_options_need_a_prompt(tmp_path):
    text = "data: quiz.csv\ntext: '{{n}}'\nscore: sentence_total\noptions: [a, b]\nmetrics: {m: {mean: a}}"
    with pytest.raises(TaskError, match="`options` goes with `prompt`"):
        load_task(write_quiz(tmp_path, text=text))


def headline(task, probability):
    """For a model that gives `probability(option, label)` in each order."""
    records = []
    for options in by_question(task.stimuli):
        stimuli = [task.stimuli[index] for index in options]
        answers = {
            (showing.prompt, label): rejoinder.Score((), (), value=probability(index, label) / 10)
            for showing in stimuli[0].question.showings
            for index, label in zip(options, showing.labels, strict=True)
        }
        for stimulus in stimuli:
            asked = [answers[query.context[0], query.text] for query in task.kind.requests(stimulus, None)]
            records.append(task.kind.record(stimulus, asked, None))
    return task.metrics[task.headline].statistic(records)


@pytest.mark.parametrize("name", ASKED)
def test_a_built_in_task_gives_chance_to_the_blind_and_its_best_to_the_knowing(published_data, name):
    task = load_task(name)
    metric = task.metrics[task.headline]

    def blind(index, label):
        """It likes early labels, and has a whim about each option."""
        return (1 + draw(task.stimuli[index].item, task.stimuli[index].condition) / 2**64) / (1 + int(label))

    guessing = headline(task, blind)
    assert guessing.value == pytest.approx(metric.spec.chance, abs=2.5 / guessing.n**0.5)
    merits = metric.peoples_shares() if metric.reads_ratings else metric.correct
    if task.spec.ratings and task.spec.ratings.aggregate == "median":
        everything = range(len(task.stimuli))
        merits = (1 - abs(metric.option_ratings(everything) - metric.ratings(everything))).clip(0)
    assert headline(task, lambda index, label: merits[index]).value > 0.999


def test_the_manuals_examples_are_clean_and_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual.write_files("prompts")
    assert cli("tasks", "check", "hints.yaml", "hints_rated.yaml").out.count("No problems found.") == 2

    def knows(prompt, label):
        meant = "No" if "cold" in prompt else "Yes" if "lunch" in prompt else "It is unclear"
        return float(f"{label}) {meant}" in prompt)

    assert figures("hints.yaml", knows)["accuracy"] == figures("hints_rated.yaml", knows)["alignment"] == 1


@pytest.mark.parametrize(
    ("options", "labels", "expected"),
    [
        (["Yes.", "No", "Not sure"], "numbers", [("Yes",), ("No",), ("Not sure",)]),
        (["No", "No, never"], "numbers", [(), ()]),
        (["A dog", "Cats"], "letters", [(), ()]),
        (["Yes", "No"], "texts", [(), ()]),
    ],
)
def test_an_option_s_text_is_an_answer_unless_it_could_count_twice(options, labels, expected):
    spec = TaskSpec(option_labels=labels, option_orders="fixed")
    (showing,) = question_of(spec, dict(zip("xyz", options, strict=False)), str).showings
    assert list(showing.other_forms) == expected


def test_a_run_from_before_bare_labels_existed_is_rescored_with_bare_labels(tmp_path):
    stored_hash = load_task(write_quiz(tmp_path)).scoring_hash
    task = as_scored(load_task(write_quiz(tmp_path, text=QUIZ + "bare_labels: true\n")), stored_hash)
    assert task.scoring_hash == stored_hash
    assert {request.other_forms for request in task.kind.requests(task.stimuli[0], CAUSAL)} == {None}
