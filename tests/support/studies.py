"""A lab's small study, as files."""

from rejoinder import Score
from rejoinder.tasks import draw

AGREEMENT = """
data: agreement.csv
item: id
text: 'The {{noun}} {{verb}} here.'
conditions: {verb: [is, are]}
score: sentence_total
metrics:
  agrees: {holds: is > are, by: group, chance: 0.5}
"""
CHOICE = """
data: choice.csv
context: '{{question}}'
response: '{{reply}}'
negatives: {given: ['{{wrong}}', 'Never mind.']}
score: total
metrics:
  best: {top: 1, chance: 1/3}
"""


def write_study(folder):
    """`agreement` names its items, and `choice` leaves them to the row numbers."""
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        "agreement.yaml": AGREEMENT,
        "agreement.csv": "id,noun,group\n" + "".join(f"{n},cat{n},{'ab'[n % 2]}\n" for n in range(24)),
        "choice.yaml": CHOICE,
        "choice.csv": "question,reply,wrong\n" + "".join(f"Is it {n}?,It is {n}.,Not {n}.\n" for n in range(24)),
        "study.yaml": "tasks: [agreement.yaml, choice.yaml]\noverall: {agreement: 1, choice.yaml: 3}\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def replace_in(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def reverse_rows(file):
    header, *rows = file.read_text().splitlines(keepends=True)
    file.write_text("".join([header, *reversed(rows)]))


class Seeded:
    """A model of our own whose scores are arbitrary but fixed, and which likes texts that hold `liked`."""

    kind = "causal"

    def __init__(self, name, liked=()):
        self.name = name
        # The tests share a score cache, so whatever changes a score belongs in the fingerprint.
        self.fingerprint = " ".join([name, *liked])
        self.liked = liked

    def score(self, requests):
        for request in requests:
            surprisal = 3 + draw(self.name, *request) / 2**64 - 2 * any(part in request.text for part in self.liked)
            yield Score([-surprisal], [(0, len(request.text))])
