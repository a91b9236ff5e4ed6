"""The manual's commands and Python examples, run with tiny models in folders that have the real ones' names."""

import json
import re
import shutil
from pathlib import Path

import manual
import pytest
import typer
from ruamel.yaml import YAML
from syntaxgym_suites import write_suite
from synthetic_runs import make_run
from tiny_models import GPT2, ROBERTA, save_tiny, small_tokenizer, tiny
from transformers import Trainer, TrainingArguments, default_data_collator

import rejoinder
from rejoinder.cli import app

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
# These need a server, a cluster, large downloads, a whole suite or the whole board, so they are only parsed.
ONLY_PARSED = re.compile(r"openai:|--ray|--revisions|^train |--suite boards|^leaderboard build$|^table gpt2")
# The tutorial has a test of its own, and the findings' commands read the whole board.
PAGES = [page for page in manual.PAGES if page not in ("tutorial", "findings")]


def commands_of(page):
    return [command for block in manual.blocks(page, "sh") for command in manual.commands(block)]


def runnable(page):
    return [command for command in commands_of(page) if not ONLY_PARSED.search(" ".join(command))]


def parse(arguments):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        name, *arguments = arguments
        command = command.commands[name]
    return command.make_context(name, arguments).params


def made_quick(command):
    """A small task stands in for the default suite. A run that is to be submitted has to be whole."""
    if command[0] == "submit":
        return [*command, "--trained-on", "no"]
    if command[0] not in ("run", "sweep") or "lab.yaml" in command:
        return command
    tasks = [] if {"--suite", "--tasks"} & set(command) else ["--tasks", "pairs.yaml"]
    return [*command, *tasks, "--limit", "2"]


def save_models():
    for name in (GPT2, "openai-community/gpt2", "MODEL", "trainer-output/checkpoint-500"):
        save_tiny(Path(name))
    save_tiny(Path(ROBERTA), masked=True)
    tokenizer = small_tokenizer(GPT2)
    tokenizer.save_pretrained(CHAT)
    tiny("gpt2", tokenizer, max_position_embeddings=2048).save_pretrained(CHAT)
    Path(CHAT, "chat_template.jinja").write_text("{% for m in messages %}{{ m.role }}:\n{{ m.content }}\n{% endfor %}")


def save_data():
    shutil.copytree(manual.ROOT / "examples", "examples")
    manual.write_files("task-files")
    Path("examples/blimp").mkdir()
    pair = {"sentence_good": "He is.", "sentence_bad": "He are.", "UID": "a", "linguistics_term": "b", "pairID": "0"}
    Path("examples/blimp/a.jsonl").write_text(json.dumps(pair))
    write_suite(Path("mvrr.json"))


def save_runs():
    for seed, name in enumerate(("distilgpt2", "pythia-70m", "mine", "sweep/seed1", "sweep/seed2")):
        tasks = ["bundled_conjunction_recency"] if name == "mine" else [Path("rated.yaml").resolve()]
        make_run(Path("runs", name), f"lab/{Path(name).name}", tasks, seed=seed)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """What the pages take the reader to have."""
    folder = tmp_path_factory.mktemp("manual")
    small_tokenizer(GPT2), small_tokenizer(ROBERTA)  # From the Hub, before folders hide their names.
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        save_models()
        save_data()
        save_runs()
    return folder


@pytest.fixture
def study(prepared, monkeypatch):
    monkeypatch.chdir(prepared)


@pytest.mark.parametrize("page", [page for page in manual.PAGES if commands_of(page)])
def test_a_pages_commands_parse(page):
    for command in commands_of(page):
        assert parse(command)
    assert len(commands_of(page)) == len(re.findall(r"^rejoinder ", manual.page(page), re.MULTILINE))


@pytest.mark.parametrize("page", manual.PAGES)
def test_a_flag_that_a_page_names_exists(page):
    def flags(command):
        own = {flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)}
        return own.union(*map(flags, getattr(command, "commands", {}).values()))

    scripts = "".join(path.read_text(encoding="utf-8") for path in (manual.ROOT / "scripts").glob("*.py"))
    known = {"--help", "--jinja", *flags(typer.main.get_command(app)), *re.findall(r'"(--[\w-]+)"', scripts)}
    named = re.findall(r"--[a-z][\w-]*", " ".join(re.findall(r"(?<!`)`[^`\n]+`", manual.page(page))))
    assert set(named) <= known


@pytest.mark.downloads
@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
def test_a_pages_commands_run(cli, study, published_data, page):
    manual.write_files(page)
    for command in runnable(page):
        finished = cli(*made_quick(command))
        assert finished.code == 0, (command, finished.err)


@pytest.mark.downloads
@pytest.mark.parametrize("page", [page for page in manual.PAGES if manual.blocks(page, "python")])
def test_a_pages_python_runs(study, page, capsys):
    tokenizer = small_tokenizer(GPT2)
    arguments = TrainingArguments("trained", max_steps=1, save_strategy="no", use_cpu=True)
    model, rows = tiny("gpt2", tokenizer, max_position_embeddings=512), [{"input_ids": [1, 2], "labels": [1, 2]}]
    trainer = Trainer(model, arguments, default_data_collator, rows, processing_class=tokenizer)
    names = {"rejoinder": rejoinder, "trainer": trainer}
    for block in manual.blocks(page, "python"):
        exec(block.replace("limit=50", "limit=2"), names)
        printed = capsys.readouterr().out
        for shown in re.findall(r"^print\(.*\)  # (.*)", block, re.MULTILINE):
            assert shown in printed


def test_the_readme_and_messages_name_pages_and_headings_that_exist():
    """The site's strict build checks the links within the manual."""
    folders = ("benchmark", "leaderboard", "model_adapters", "tasks")
    paths = [*manual.ROOT.glob("*.md"), *(path for name in folders for path in (manual.ROOT / name).rglob("*.py"))]
    text = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    links = set(re.findall(r"docs/([\w-]+)\.md(?:#([\w-]+))?", text))
    assert links
    for page, anchor in links:
        headings = re.findall(r"^#+ (.*)", manual.page(page), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w-]", "", line.lower().replace(" ", "-")) for line in headings]


def test_the_citation_has_the_packages_version():
    citation = YAML().load(manual.ROOT / "CITATION.cff")
    assert f'\nversion = "{citation["version"]}"' in (manual.ROOT / "pyproject.toml").read_text(encoding="utf-8")
