"""Fetching the base model, and the form in which it and its adapter take a message."""

import sys
from pathlib import Path
from typing import cast

import torch
from huggingface_hub import snapshot_download, try_to_load_from_cache
from safetensors.torch import load_file
from transformers import AutoTokenizer, LlamaForCausalLM, PreTrainedModel, PreTrainedTokenizerFast
from transformers.utils import logging

from ad_account.errors import Refusal

BASE_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
ADAPTER = Path(__file__).parent / "adapter.safetensors"
_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def _folder() -> Path:
    """Once the files are here, nothing is asked of the network."""
    cached = [try_to_load_from_cache(BASE_MODEL, name) for name in _FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    try:
        size = sum(
            file.file_size or 0 for file in snapshot_download(BASE_MODEL, allow_patterns=_FILES, dry_run=True)
        )
        print(f"Downloading {BASE_MODEL} from Hugging Face, once: {size / 1e9:.1f} GB.", file=sys.stderr)
        return Path(snapshot_download(BASE_MODEL, allow_patterns=_FILES))
    except Exception as error:  # The hub's errors share no base class with its HTTP client's.
        raise Refusal(
            f"The embedded model, {BASE_MODEL}, could not be downloaded ({type(error).__name__}).",
            "Check the connection and the free disk space, or set OPENAI_API_KEY or OPENAI_BASE_URL.",
        ) from error


def load_base() -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    folder = _folder()
    logging.disable_progress_bar()
    # Split, so that a control token typed in a message is only text.
    tokenizer = cast(
        PreTrainedTokenizerFast, AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
    )
    return LlamaForCausalLM.from_pretrained(folder, dtype=torch.bfloat16).requires_grad_(False), tokenizer


def merge_adapter(model: PreTrainedModel, path: Path = ADAPTER) -> None:
    """Add each layer's low-rank update, `up @ down`, to its weight."""
    factors = load_file(path)
    for name in {name.rpartition(".")[0] for name in factors}:
        weight = model.get_parameter(f"{name}.weight")
        weight.data = weight.addmm(factors[f"{name}.up"], factors[f"{name}.down"])


def prompt_tokens(tokenizer: PreTrainedTokenizerFast, message: str) -> list[int]:
    """No instructions: the adapter has learned them. The space gives the first word its usual token."""
    return [tokenizer.bos_token_id, *tokenizer.encode(f" {message}\n")]
