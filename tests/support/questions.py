"""A small study with a prompt, and models whose way of answering is known."""

import math
import re

from rejoinder import Score

QUIZ = """
data: quiz.csv
item: id
prompt: |
  Say which is true of {{n}}.

  {{options}}
  Answer:
options: {odd: It is odd., even: It is even., neither: It is neither.}
correct: {option: '{{truth}}'}
ratings: {columns: answers, separator: ' ', labels: {odd: 1, even: -1, neither: 0}}
metrics:
  accuracy: {compute: accuracy, chance: 1/3, human: people}
  rating: {compute: expected_rating, chance: 0}
  distance: {compute: distance}
  people: {compute: people_accuracy}
  ceiling: {compute: ceiling}
  prefers_odd: {holds: odd > even}
  odd: {mean: odd}
"""


def write_quiz(folder, items=12, text=QUIZ):
    """Three of four people get each item right."""
    rows = [f"{n},{n},{truth},{truth} {truth} {truth} neither\n" for n in range(items) for truth in [parity(n)]]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "quiz.csv").write_text("id,n,truth,answers\n" + "".join(rows))
    (folder / "quiz.yaml").write_text(text)
    return folder / "quiz.yaml"


def parity(number):
    return ("even", "odd")[number % 2]


def right_label(prompt):
    number = int(re.search(r"true of (\d+)", prompt)[1])
    return re.search(rf"(\w)\) It is {parity(number)}", prompt)[1]


class Answering:
    """`probability(prompt, label)` is all there is to it. It never answers with an option's text."""

    kind = "causal"

    def __init__(self, probability, name="answering"):
        self.probability, self.name, self.fingerprint = probability, name, name

    def score(self, requests):
        for request in requests:
            prompt = "".join(request.context or ())
            probability = 0 if f") {request.text}" in prompt else self.probability(prompt, request.text)
            yield Score([math.log(probability) if probability else -1e4], [(0, len(request.text))])
