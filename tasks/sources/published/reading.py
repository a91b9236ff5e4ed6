"""Reading times and brain responses, with a row for each word. They hold no model's output."""

from collections.abc import Iterator

from ..table import Row
from .parsers import Contents, records_in

_DEVARDA_MEASURES = {
    "first_fixation": "RTfirstfix",
    "first_pass": "RTfirstpass",
    "go_past": "RTgopast",
    "self_paced": "self_paced_reading_time",
    "n400": "N400",
    "cloze_surprisal": "cloze_s",
}


def naturalstories(contents: Contents) -> Iterator[Row]:
    (content,) = contents.values()
    records = sorted(records_in(content, "\t"), key=lambda record: (int(record["item"]), int(record["zone"])))
    for record in records:
        yield {"story": record["item"], "zone": record["zone"], "word": record["word"], "rt": record["meanItemRT"]}


def devarda2023(contents: Contents) -> Iterator[Row]:
    """The file has no row for a sentence's first word. It gets one here, with empty measures."""
    (content,) = contents.values()
    records = list(records_in(content))
    measured = {(int(record["sent_id"]), int(record["context_length"])): record for record in records}
    sentences = {int(record["sent_id"]): record["sentence"] for record in records}
    for sentence, text in sorted(sentences.items()):
        for words_before, word in enumerate(text.split()):
            record = measured.get((sentence, words_before), {})
            measures = {name: record.get(column, "") for name, column in _DEVARDA_MEASURES.items()}
            yield {"sentence": str(sentence), "position": str(words_before + 1), "word": word, **measures}
