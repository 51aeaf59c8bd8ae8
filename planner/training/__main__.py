"""Train the embedded model's adapter on the phrases, on an x86 CPU."""

import argparse
import random
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from planner import notation
from planner.embedded.weights import ADAPTER, load_base, prompt_tokens
from planner.training.examples import Example, read_phrases, varied
from planner.training.layers import Adapted

_LEARNING_RATE = 1e-3
_FIRST_ADAPTED_LAYER = 8
_ROW_TOKENS = 320
_UNSCORED = -100


def _adapt(model: PreTrainedModel) -> dict[str, Adapted]:
    """The first layers are only made faster: adapting them would lengthen every backward pass."""
    adapted: dict[str, Adapted] = {}
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear) and ".layers." in name:
            layer, learns = Adapted(module, _ROW_TOKENS), int(name.split(".")[2]) >= _FIRST_ADAPTED_LAYER
            model.set_submodule(name, layer.requires_grad_(learns))
            adapted |= {name: layer} if learns else {}
    return adapted


def _rows(examples: Iterable[Example], tokenizer: PreTrainedTokenizerFast) -> Iterator[Tensor]:
    """Examples end to end as (3, token): inputs, positions and targets. Positions keep the examples apart."""
    row: list[tuple[int, int, int]] = []
    for example in examples:
        prompt = prompt_tokens(tokenizer, example.message)
        answer = tokenizer.encode(f" {notation.write(example.reading)}")
        targets = [*[_UNSCORED] * (len(prompt) - 1), *answer, tokenizer.eos_token_id]
        row += zip(prompt + answer, range(len(targets)), targets, strict=True)
        if len(row) >= _ROW_TOKENS:
            # Each new length makes the CPU compile its kernels again.
            yield torch.tensor(row + [(0, 0, _UNSCORED)] * (-len(row) % 4)).T
            row = []


def train(epochs: int, seed: int, out: Path) -> None:
    torch.manual_seed(seed)
    model, tokenizer = load_base()
    model.set_attn_implementation("eager")
    adapted, phrases, rng = _adapt(model), read_phrases(), random.Random(seed)
    rows = list(_rows((example for _ in range(epochs) for example in varied(phrases, rng)), tokenizer))
    learned = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(learned, _LEARNING_RATE, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 15, 1 - step / len(rows))
    )
    started, losses = time.monotonic(), []
    for step, (inputs, positions, targets) in enumerate(rows, start=1):
        scored = (targets != _UNSCORED).nonzero().squeeze(-1)
        logits = model(
            inputs[None], position_ids=positions[None], logits_to_keep=scored, use_cache=False
        ).logits
        loss = nn.functional.cross_entropy(logits[0].float(), targets[scored])
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(learned, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % 20 == 0 or step == len(rows):
            minutes = (time.monotonic() - started) / 60
            print(
                f"step {step} of {len(rows)}: loss {sum(losses) / len(losses):.3f}, {minutes:.1f} min",
                flush=True,
            )
            losses = []
            factors = {
                f"{name}.{side}": factor.detach()
                for name, layer in adapted.items()
                for side, factor in layer.factors().items()
            }
            save_file(factors, out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=ADAPTER)
    train(**vars(parser.parse_args()))
