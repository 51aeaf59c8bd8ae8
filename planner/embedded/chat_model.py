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
from planner.embedded.decoding import Decoder
from planner.embedded.grammar import grammar_for
from planner.embedded.weights import ADAPTER, BASE_MODEL, load_base, merge_adapter, prompt_tokens
from planner.reading import Reading

# A second reading is worked out when it is at least this likely, against the first.
_NARROW_ODDS = 0.25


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
        decoder = Decoder(model, vocabulary, grammar_for(message), prompt_tokens(tokenizer, message))
        first = decoder.decode([])
        facts: dict[str, Any] = {"finish_reason": "stop" if first.finished else "length"}
        fork = max(first.forks, key=lambda fork: fork.odds)
        if first.finished and fork.odds >= _NARROW_ODDS:
            second = decoder.decode([*first.tokens[: fork.position], fork.token])
            if second.finished:
                facts["runner_up"] = vocabulary.decode_str(second.tokens[:-1]).strip()
        reply = AIMessage(vocabulary.decode_str(first.tokens[:-1]).strip(), response_metadata=facts)
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def with_structured_output(
        self, schema: Any, *, include_raw: bool = False, **_: Any
    ) -> Runnable[Any, Any]:
        if schema is not Reading or not include_raw:
            raise ValueError("The embedded model writes only a Reading, with its raw output.")
        return self | RunnableLambda(_structured)


def _gpu_has_room_for(model: PreTrainedModel) -> bool:
    return torch.cuda.is_available() and torch.cuda.mem_get_info()[0] > 1.5 * model.get_memory_footprint()


def _structured(raw: AIMessage) -> dict[str, Any]:
    finished = raw.response_metadata["finish_reason"] == "stop"
    return {"raw": raw, "parsed": notation.parse(raw.text) if finished else None, "parsing_error": None}
