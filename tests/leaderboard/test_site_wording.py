"""The site's words and commands, on a lab's own board and for the accepted entries."""

import html
import re
import shlex
from importlib.metadata import version
from types import SimpleNamespace
from urllib.parse import urljoin

import pytest
from synthetic_runs import make_entry

from rejoinder.leaderboard.board import accepted_board
from rejoinder.leaderboard.editions import builtin_edition
from rejoinder.leaderboard.metric_wording import describe_metric, describe_scoring
from rejoinder.leaderboard.runs.files import read_result
from rejoinder.leaderboard.site.addresses import check_manual, link_to
from rejoinder.leaderboard.site.commands import run_command, training_of
from rejoinder.leaderboard.site.wording import size
from rejoinder.tasks import builtin_tasks, read_task

TASK = """\
data: items.csv
text: 'The {{noun}} {{verb}} here, said %s.'
conditions: {verb: {good: is, bad: are}}
score: sentence_total
metrics:
  effect: {holds: good > bad, chance: 0.5, %s}
"""
FAMILY = "../<b>odd</b> one"


def text_of(path):
    return html.unescape(re.sub(r"<[^>]+>", "", path.read_text(encoding="utf-8")))


def accepted(pattern):
    return read_result(next(accepted_board().glob(f"{pattern}/result.json")))


def command_for(result, **model):
    entry = SimpleNamespace(result=result.model_copy(update={"model": result.model.model_copy(update=model)}))
    return shlex.split(run_command(entry, builtin_edition()))


@pytest.fixture
def lab(cli, tmp_path):
    (tmp_path / "items.csv").write_text("noun\n" + "".join(f"cat{number}\n" for number in range(12)))
    people = {"one": "human: 0.9, human_basis: measured, human_source: Our pilot.", "two": "human: mostly"}
    for name, keys in people.items():
        (tmp_path / f"{name}.yaml").write_text(TASK % (name, keys))
    (tmp_path / "human.yaml").write_text(f"tasks: [one.yaml, two.yaml]\nfamilies: {{'{FAMILY}': [one], rest: [two]}}\n")
    assert cli("leaderboard", "new", tmp_path / "board", "--suite", tmp_path / "human.yaml").code == 0
    training = {"recipe": ["<script>"], "base": 7}
    make_entry(tmp_path / "board", "ours", tasks=[tmp_path / "one.yaml", tmp_path / "two.yaml"], training=training)
    return tmp_path


def test_a_labs_board_is_described_from_its_own_files(cli, lab):
    address = "https://example.org/a;b?c=1&d='2'"
    done = cli("leaderboard", "build", "--board", lab / "board", "--out", lab / "site", "--repository", address)
    assert done.code == 0 and "ranked: 1 in human" in done.out
    index = text_of(lab / "site/index.html")
    assert FAMILY in index and "People judged" not in index
    pages = sorted(path.name for path in lab.glob("site/rankings/*.html"))
    assert pages == ["overall-1.html", "overall-rest.html", "overall.html"]
    assert "measured 0.800." in index  # 0.9 is four fifths of the way from chance to 1.
    assert "measured 0.9. Our pilot." in text_of(lab / "site/tasks/one.html")
    assert "stated mostly." in text_of(lab / "site/tasks/two.html")
    assert "Share of items for which good > bad holds" in text_of(lab / "site/models/ours.html")
    assert "<script>" not in (lab / "site/models/ours.html").read_text(encoding="utf-8")
    steps = text_of(lab / "site/add.html")
    assert shlex.split(re.search("git clone .*", steps)[0])[2] == address
    assert "--tasks BOARD/../one.yaml,BOARD/../two.yaml" in steps and "submit runs/mine --board BOARD" in steps


def test_adding_a_model_is_explained_without_an_address(cli, lab):
    assert cli("leaderboard", "build", "--board", lab / "board", "--out", lab / "site").code == 0
    steps = text_of(lab / "site/add.html")
    assert "pip install" in steps and "whoever keeps" in steps
    assert "git clone" not in steps and "None" not in steps
    assert "Manual" not in steps and not (lab / "site/published.html").exists()


@pytest.mark.parametrize(
    "address",
    [
        "javascript:alert(1)",
        "git@example.org:a/b",
        "https://",
        "https://me:secret@example.org",
        "http://[",
        "http://a b",
        "",
    ],
)
def test_only_a_web_address_is_taken_for_the_repository(cli, tmp_path, address):
    done = cli("leaderboard", "build", "--board", tmp_path, "--out", tmp_path / "site", "--repository", address)
    assert done.code == 1 and "http or https" in done.err and "secret" not in done.err
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize(
    "address", ["javascript:alert(1)", "//example.org", "/\\example.org", "https://a:secret@b", ""]
)
def test_the_manual_is_at_a_web_address_or_a_path(cli, tmp_path, address):
    done = cli("leaderboard", "build", "--board", tmp_path, "--out", tmp_path / "site", "--manual", address)
    assert done.code == 1 and "--manual takes" in done.err and "secret" not in done.err


def test_every_page_links_to_the_manual_and_gives_the_version(cli, lab):
    assert cli("leaderboard", "build", "--board", lab / "board", "--out", lab / "site", "--manual", "manual/").code == 0
    for page in lab.glob("site/**/*.html"):
        (link,) = re.findall(r'href="([^"]*)">Manual<', page.read_text(encoding="utf-8"))
        assert urljoin(page.as_uri(), link) == f"{(lab / 'site/manual').as_uri()}/"
        assert re.search(rf"Built on 20\d\d-\d\d-\d\d with Rejoinder {version('rejoinder')}", text_of(page))
    for address in ("https://example.org/manual", "/manual/"):
        check_manual(address)
        assert link_to(address, "../") == address


def test_the_command_repeats_the_run_and_a_shell_reads_it_back():
    result = accepted("turngpt-cpu-*")
    result.model = accepted("gpt2-fc*").model
    system = "Don't $(stop);\n`now`"
    options = {"format": "chat", "system": system, "quantization": "fp8"}
    assert command_for(result, dtype="bfloat16", options=options) == [
        *("rejoinder", "run", f"openai-community/gpt2@{result.model.commit}", "--suite", "standard"),
        *("--kind", "causal", "--dtype=bfloat16", "--chat", f"--system={system}"),
    ]
    assert "--tasks" in command_for(result.model_copy(update={"suite": "bundled"})), "the suite has other tasks today"
    assert "\x1b" not in "".join(command_for(result, options={"pll": "\x1b[2J"}))
    assert command_for(result, options={"tokenizer": "a" * 64})[-1] == "--tokenizer=TOKENIZER_FOLDER"
    trained_pair = command_for(accepted("minilm-cross-encoder-*"))
    assert trained_pair[2] == "MODEL_FOLDER" and "--kind" not in trained_pair


@pytest.mark.parametrize("entry", ["distilgpt2-turngpt-*", "minilm-cross-encoder-*"])
def test_the_training_command_gives_the_recorded_recipe(entry):
    from rejoinder.training.recipe import read_recipe

    model = accepted(entry).model
    training = training_of(model)
    assert f"{training.base}@{training.base_commit}" == model.training["base"]
    arguments = shlex.split(training.command)
    recipe = read_recipe(arguments[2], [word.removeprefix("--set=") for word in arguments[5:]])
    assert recipe.model_dump(exclude_unset=True) == model.training["recipe"] | {"base": model.training["base"]}


def test_every_builtin_task_and_metric_is_described():
    for name in builtin_tasks():
        spec, _ = read_task(name)
        assert spec.description and not [
            other for other in builtin_tasks() if "_" in other and other in spec.description
        ]
        for metric in spec.metrics.values():
            assert metric.description, name
            if metric.human and metric.human not in spec.metrics:
                assert metric.human_basis and metric.human_source, name


def test_a_metric_with_no_description_gets_one_that_tells_it_from_the_others():
    for name in builtin_tasks():
        spec, _ = read_task(name)
        bare = {key: metric.model_copy(update={"description": ""}) for key, metric in spec.metrics.items()}
        sentences = {describe_metric(spec.model_copy(update={"metrics": bare}), key) for key in bare}
        assert len(sentences) == len(bare), name
        assert not [sentence for sentence in sentences if "of the kind" in sentence or "None" in sentence]


@pytest.mark.parametrize(
    ("name", "measure", "said"),
    [
        ("header_preference", "total_logprob", "the total log-probability"),
        ("header_preference", None, "the mean token log-probability"),
        ("turn_plausibility", "max", "the highest token surprisal in context"),
    ],
)
def test_the_scoring_that_is_described_is_the_headline_s(name, measure, said):
    spec, _ = read_task(name)
    headline = spec.metrics[spec.headline].model_copy(update={"measure": measure})
    spec = spec.model_copy(update={"metrics": spec.metrics | {spec.headline: headline}})
    assert describe_scoring(spec)["Language models"].startswith(said)


def test_sizes_are_short():
    sizes = [size(count) for count in (12, 81_912_576, 124_439_808, 999_800_000, 1_540_000_000, 70_600_000_000)]
    assert sizes == ["12", "82M", "124M", "1B", "1.5B", "71B"]
