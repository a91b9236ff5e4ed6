"""Try each command and each library once, on tiny models. It writes into the current folder."""

import csv
import sys
import threading
import warnings
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
from fake_server import FakeServer, chat
from questions import write_quiz
from studies import AGREEMENT, write_study
from tiny_models import BERT, GPT2, save_tiny, small_tokenizer, tiny
from transformers import AutoModelForMaskedLM, Trainer, TrainingArguments, default_data_collator

import rejoinder
from rejoinder.cli import main
from rejoinder.tasks import load_named, load_task
from rejoinder.tasks.sources.published.download import download


def command(line):
    """In this process, which imports torch only once."""
    print(f"$ rejoinder {line}", flush=True)
    sys.argv = ["rejoinder", *line.split()]
    try:
        with warnings.catch_warnings():
            main()
    except SystemExit as stop:
        if stop.code:
            raise


def read_each_format():
    with Path("agreement.csv").open() as file:
        rows = list(csv.DictReader(file))
    book = openpyxl.Workbook()
    for row in (rows[0].keys(), *(row.values() for row in rows)):
        book.active.append(list(row))
    book.save("sheet.xlsx")
    Path("dataset").mkdir()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "dataset/train.parquet")
    expected = [stimulus.text for stimulus in load_task("agreement.yaml").stimuli]
    for data in ("sheet.xlsx", "dataset/train.parquet", "{hub: dataset}"):
        Path("other.yaml").write_text(AGREEMENT.replace("agreement.csv", data))
        assert [stimulus.text for stimulus in load_task("other.yaml").stimuli] == expected, data


def download_from_this_machine():
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert download(f"http://127.0.0.1:{server.server_port}/choice.csv") == Path("choice.csv").read_bytes()


def train_each_way():
    with Path("talk.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(row["conversation"], row["speaker"], row["text"]) for row in load_named("bundled/dialogues").rows]
        csv.writer(file).writerows([("conversation", "speaker", "text"), *rows])
    small_tokenizer(BERT).save_pretrained("bert")
    tiny("bert", small_tokenizer(BERT), AutoModelForMaskedLM, max_position_embeddings=512).save_pretrained("bert")
    briefly = "--device cpu --set data=talk.csv --set steps=2 --set batch_size=2 --set validation_size=4"
    command(f"train turngpt --out turngpt --set base=./causal --set window_tokens=24 {briefly}")
    command(f"train bert-fp --out bert-fp --set base=./bert {briefly}")
    command("run turngpt bert-fp --tasks choice.yaml --limit 2")

    tokenizer = small_tokenizer(GPT2)
    arguments = TrainingArguments("trainer", max_steps=1, use_cpu=True, report_to=[])
    examples = [{"input_ids": [1, 2, 3], "labels": [1, 2, 3]}] * 8
    trainer = Trainer(tiny("gpt2", tokenizer), arguments, default_data_collator, examples, processing_class=tokenizer)
    trainer.add_callback(rejoinder.HeadlineCallback(trainer, every=1, tasks="agreement.yaml", limit=2))
    trainer.train()
    assert any("rejoinder/agreement" in logged for logged in trainer.state.log_history)


def ask_a_server() -> None:
    server = FakeServer(chat=chat())
    command(f"run openai:model --base-url {server.url} --tasks quiz.yaml --samples 2 --limit 2")
    server.close()


write_study(Path())
write_quiz(Path())
Path("probed.yaml").write_text(
    "data: choice.csv\ntext: '{{question}} {{reply}}'\nprobe: {classes: {reply: reply}}\n"
    "metrics: {accuracy: {compute: probe_accuracy}}"
)
save_tiny(Path("causal"))
save_tiny(Path("masked"), masked=True)
for line in (
    "--version",
    "--help",
    "run --help",
    "tasks list",
    "tasks show ellipsis",
    "tasks schema",
    "tasks new mine",
    "tasks check mine.yaml",
    "tasks generate --count 2 --out generated.csv",
    "data fetch data --suite bundled",
    "run causal --suite study.yaml --dry-run",
    "run causal --suite study.yaml --out a",
    "run masked --suite study.yaml --out b --device-map auto",
    "run causal --tasks probed.yaml,mine.yaml,quiz.yaml",
    f"run {GPT2} --tasks agreement.yaml --limit 2",
    "sweep causal masked --tasks agreement.yaml --limit 8 --out sweep",
    "score causal Hello --context Hi --per token",
    "crosscheck causal --items 2",
    "crosscheck masked --items 1",
    "export a b --out scores.csv",
    "export a --per token --out tokens.csv",
    "compare a b",
    "report a b --figures figures",
    "leaderboard new board --suite study.yaml",
    "submit a --board board --trained-on unknown",
    "verify board --rescore 1 --model causal",
    "leaderboard show --board board --format latex",
    "leaderboard build --board board",
):
    command(line)
# A chart that fails is only a warning.
assert Path("figures/agreement-metrics.png").exists() and Path("sweep/curves/agreement.png").exists()
read_each_format()
download_from_this_machine()
ask_a_server()
train_each_way()
print("Every command ran.")
