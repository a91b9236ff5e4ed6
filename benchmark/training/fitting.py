"""Run transformers' Trainer: seeded, resumable, and stopping early on the validation loss."""

import warnings
from collections.abc import Callable, Sequence
from math import ceil
from pathlib import Path
from typing import Any

import torch
from transformers import EarlyStoppingCallback, PreTrainedModel, Trainer, TrainerCallback, TrainingArguments
from transformers.trainer_callback import PrinterCallback

from rejoinder.model_adapters.hf.loading.device import find_device

from ..engine.progress import ProgressLog, say
from .recipe import Recipe

Example = dict[str, Any]


class _Report(TrainerCallback):
    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._log = ProgressLog("Training", state.max_steps, state.global_step)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._log.update(state.global_step)

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        say(f"Step {state.global_step} of {state.max_steps}: validation loss {kwargs['metrics']['eval_loss']:.4f}.")


def without_dropout(model: torch.nn.Module) -> None:
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0


def with_plain_attention(model: torch.nn.Module) -> None:
    """On a CPU in bfloat16, the backward pass of PyTorch's fused attention takes several times as long."""
    for module in model.modules():
        if isinstance(module, PreTrainedModel):
            module.set_attn_implementation("eager")


def _warn_if_bfloat16_is_slow() -> None:
    if not (torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        warnings.warn(
            "PyTorch has no fast bfloat16 on this processor, so training may take over ten times as long as in "
            "float32. To avoid that, stop and run again with --set precision=float32 and another --out.",
            stacklevel=2,
        )


def fit(
    model: Any,
    recipe: Recipe,
    examples: tuple[Sequence[Example], Sequence[Example]],
    collate: Callable[[list[Example]], Example],
    folder: Path,
    *,
    device: str,
    head_learning_rate: float | None = None,
    keep_order: bool = False,
) -> dict[str, Any]:
    """Leave `model` at its best checkpoint, and say how training went. Each example has `input_ids`, for its length."""
    train, validation = examples
    if not recipe.dropout:
        without_dropout(model)
    on_cpu, in_bfloat16 = find_device(device).type == "cpu", recipe.precision == "bfloat16"
    if on_cpu and in_bfloat16:
        _warn_if_bfloat16_is_slow()
        with_plain_attention(model)
    steps = recipe.steps or recipe.epochs * ceil(len(train) / recipe.batch_size)
    every = min(recipe.validate_every, steps)
    arguments = TrainingArguments(
        output_dir=str(folder),
        use_cpu=on_cpu,
        bf16=in_bfloat16,
        seed=recipe.seed,
        max_steps=steps,
        warmup_steps=steps // 20,
        per_device_train_batch_size=recipe.batch_size,
        per_device_eval_batch_size=recipe.batch_size,
        train_sampling_strategy="sequential" if keep_order else "group_by_length",
        eval_strategy="steps",
        eval_steps=every,
        save_steps=every,
        save_total_limit=2,
        restore_callback_states_from_checkpoint=True,
        load_best_model_at_end=True,
        prediction_loss_only=True,
        label_names=["labels"],
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        logging_strategy="no",
        disable_tqdm=True,
        report_to="none",
    )
    # The Trainer would multiply the recipe's batch by the number of GPUs.
    arguments._n_gpu = min(1, arguments.n_gpu)
    groups: dict[float, list[torch.nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            rate = head_learning_rate if head_learning_rate and name.startswith("head.") else recipe.learning_rate
            groups.setdefault(rate, []).append(parameter)
    optimizer = torch.optim.AdamW([{"params": group, "lr": rate} for rate, group in groups.items()], fused=True)
    trainer = Trainer(
        model.to(arguments.device),
        arguments,
        data_collator=collate,
        train_dataset=train,
        eval_dataset=validation,
        optimizers=(optimizer, None),
        callbacks=[EarlyStoppingCallback(recipe.patience), _Report()],
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train(resume_from_checkpoint=_last_whole_checkpoint(folder))
    state = trainer.state
    return {
        "examples": len(train),
        "steps": state.global_step,
        "best_step": state.best_global_step,
        "validation_loss": state.best_metric,
    }


def _last_whole_checkpoint(folder: Path) -> str | None:
    """The Trainer writes its state last, so a checkpoint without it was cut off."""
    whole = {}
    for state in folder.glob("checkpoint-*/trainer_state.json"):
        if state.read_bytes().endswith(b"}\n"):
            step = int(state.parent.name.rpartition("-")[2])
            whole[step] = state.parent
    if not whole:
        return None
    return str(whole[max(whole)])
