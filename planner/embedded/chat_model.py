"""The embedded model as a LangChain chat model."""

from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable, RunnableLambda
from llguidance import LLTokenizer
from llguidance.hf import from_tokenizer
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from planner import notation
from planner.embedded.decoding import Decoded, Decoder
from planner.embedded.grammar import grammar_for
from planner.embedded.weights import ADAPTER, BASE_MODEL, load_base, merge_adapter, prompt_tokens
from planner.reading import NUMBERS, Act, Reading, Topic
from planner.text import pieces

# A second reading is worked out when it is at least this likely, against the first.
_NARROW_ODDS = 0.25
# A reading is at most about twice as long as its message. One that runs on is looping.
_SPARE_TOKENS = 16


class EmbeddedModel(BaseChatModel):
    """Writes a `Reading` of the last message. Its adapter has learned the instructions, so it skips them."""

    model_name: str = f"{BASE_MODEL} with Bidwright's adapter"
    adapter: Path = ADAPTER
    device: str = "cpu"

    @property
    def _llm_type(self) -> str:
        return "embedded"

    @cached_property
    def loaded(self) -> tuple[PreTrainedModel, PreTrainedTokenizerFast, LLTokenizer]:
        model, tokenizer = load_base()
        merge_adapter(model, self.adapter)
        on_gpu = self.device != "cpu" and _gpu_has_room_for(model)
        return model.to("cuda" if on_gpu else "cpu"), tokenizer, from_tokenizer(tokenizer)

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        (model, tokenizer, vocabulary), message = self.loaded, messages[-1].text
        prompt = prompt_tokens(tokenizer, message)
        decoder = Decoder(model, vocabulary, grammar_for(message), prompt)
        room = _SPARE_TOKENS + 2 * len(prompt)

        def text(decoded: Decoded) -> str:
            return vocabulary.decode_str(decoded.tokens[:-1]).strip()

        first = decoder.decode([], room)
        if first.finished and _asks_past_a_figure(text(first), message):
            stated = decoder.decode([first.forks[0].token], room)
            first = stated if stated.finished and _states_a_figure(text(stated)) else first
        facts = {"finish_reason": "stop" if first.finished else "length"}
        fork = max(first.forks, key=lambda fork: fork.odds)
        if first.finished and fork.odds >= _NARROW_ODDS:
            second = decoder.decode(
                [*first.tokens[: fork.position], fork.token], len(first.tokens) + _SPARE_TOKENS
            )
            facts |= {"runner_up": text(second)} if second.finished else {}
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage(text(first), response_metadata=facts))]
        )

    def with_structured_output(
        self, schema: Any, *, include_raw: bool = False, **_: Any
    ) -> Runnable[Any, Any]:
        if schema is not Reading or not include_raw:
            raise ValueError("The embedded model writes only a Reading, with its raw output.")
        return self | RunnableLambda(_structured)


def _asks_past_a_figure(reading: str, message: str) -> bool:
    """The model can take "acos 30 on toys" for "acos on toys?". The unused figure gives that away."""
    asks = reading.startswith(notation.head(Act.ASK, Topic.RESULTS)) and "?" not in message
    return asks and any(piece[0].isdigit() and piece not in pieces(reading) for piece in pieces(message))


def _states_a_figure(reading: str) -> bool:
    requests = notation.parse(reading).requests
    return all(each.act == Act.SET and any(mark.role in NUMBERS for mark in each.marks) for each in requests)


def _gpu_has_room_for(model: PreTrainedModel) -> bool:
    return torch.cuda.is_available() and torch.cuda.mem_get_info()[0] > 1.5 * model.get_memory_footprint()


def _structured(raw: AIMessage) -> dict[str, Any]:
    finished = raw.response_metadata["finish_reason"] == "stop"
    return {"raw": raw, "parsed": notation.parse(raw.text) if finished else None, "parsing_error": None}
