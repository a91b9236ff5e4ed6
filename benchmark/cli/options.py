"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[str, Argument(help="A Hub id, id@revision or a folder.", show_default=False)]
Suite = Annotated[
    str | None,
    Option(
        help="standard (the default), human, boards (both), prompted, multilingual, reading, bundled, extended, or a "
        "suite file."
    ),
]
Tasks = Annotated[list[str] | None, Option(help="Task names and task files, joined by commas.")]
Board = Annotated[Path | None, Option(help="A board folder of your own. By default, the accepted results.")]
TrainedOn = Annotated[
    list[str] | None,
    Option(
        metavar="[CORPUS=]ANSWER",
        help="Was the model trained on a task's corpus: yes, no or unknown. Repeat it. With no CORPUS, it answers for "
        "the rest.",
    ),
]
Device = Annotated[str, Option(help="cpu, cuda, cuda:1, mps, or auto for the best there is.")]
Dtype = Annotated[str, Option(help="float32, bfloat16 or float16. Half precision can flip close decisions.")]
Kind = Annotated[
    str | None, Option(help="Score the model as this kind, whatever its checkpoint says (docs/models.md).")
]
Pll = Annotated[str, Option(help="Masked models' pseudo-log-likelihood: original or within_word_l2r.")]
Chat = Annotated[bool, Option("--chat", help="Put dialogues and prompts through the model's own chat template.")]
System = Annotated[str | None, Option(help="The system prompt, with --chat.")]
StartToken = Annotated[
    str | None, Option(metavar="auto|none|TEXT", help="What a causal model reads before each text (docs/scoring.md).")
]
TrustRemoteCode = Annotated[bool, Option("--trust-remote-code", help="Let the checkpoint run its own Python code.")]


def joined(tasks: list[str] | None) -> str | None:
    return ",".join(tasks) if tasks else None
