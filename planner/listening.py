"""The one path to every model: a message in, a `Reading` out. Nothing of the account is ever sent."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langsmith import tracing_context
from pydantic import ValidationError

from ad_account.errors import Refusal
from planner import notation
from planner.reading import FLAGS, Reading
from planner.text import places, tidy

_EXAMPLES = {
    (
        "kettles 4x roas apart from the red one, and 2k a week until feb 3"
    ): "efficiency; roas 4x; products kettles; not product red ++ budget; amount 2k; weekly; until feb 3",
    "sorry, 45": "fix; amount 45",
    "Teppiche pausieren": "pause; products Teppiche = rugs",
    "why did we cut steel kettle?": "ask why; keyword steel kettle",
}
_TRY_AGAIN = "Send the message again in a moment."
_CUT_OFF = "The model's reply was cut off. Try a shorter message, with fewer goals in it."
_DECLINED = "The model declined to read that message. Try other words."
_MALFORMED = "The model's reply was not in the form asked for. It may not support JSON schemas."
# A provider's own message is never shown or stored, since it may quote the key.
_FAILURES: dict[type[Exception], str] = {
    exceptions.ModelAuthenticationError: "The provider rejected the API key (401). Check OPENAI_API_KEY.",
    exceptions.ModelPermissionDeniedError: "The provider denies this key access (403). Check OPENAI_API_KEY.",
    exceptions.ModelNotFoundError: (
        "The provider has no such model (404). Check BIDWRIGHT_MODEL and OPENAI_BASE_URL."
    ),
    exceptions.ModelRateLimitError: f"The provider's rate limit or quota is used up (429). {_TRY_AGAIN}",
    exceptions.ModelTimeoutError: (
        f"The model timed out. {_TRY_AGAIN} BIDWRIGHT_MODEL_TIMEOUT allows it longer."
    ),
    exceptions.ModelConnectionError: (
        "The provider could not be reached. Check the network and OPENAI_BASE_URL."
    ),
    exceptions.ModelInvalidRequestError: (
        "The provider refused the request (400). The model must support JSON schemas."
    ),
    exceptions.ModelRefusalError: _DECLINED,
    exceptions.ModelAPIError: f"The provider failed on its side. {_TRY_AGAIN}",
    ValidationError: _MALFORMED,
}
_FINISHES = {"length": _CUT_OFF, "content_filter": _DECLINED}


@dataclass(frozen=True)
class Heard:
    """What a model made of a message. Without a `reading`, `failure` says why."""

    model: str
    raw: str | None
    reading: Reading | None = None
    runner_up: Reading | None = None
    failure: str | None = None


class Listener:
    def __init__(self, model: BaseChatModel) -> None:
        self.name = str(getattr(model, "model_name", None) or type(model).__name__)
        self._bare, self._model = model, model.with_structured_output(Reading, include_raw=True)
        instructions = (Path(__file__).parent / "instructions.md").read_text(encoding="utf-8")
        self._preamble: list[BaseMessage] = [SystemMessage(instructions)]
        for message, label in _EXAMPLES.items():
            self._preamble += [HumanMessage(message), AIMessage(notation.parse(label).model_dump_json())]

    def prepare(self) -> None:
        getattr(self._bare, "loaded", None)

    def hear(self, message: str) -> Heard:
        try:
            # A LangSmith setting left in the environment must not send the message to a third party.
            with tracing_context(enabled=False):
                output: Any = self._model.invoke([*self._preamble, HumanMessage(message)])
        except Refusal:
            raise
        except Exception as error:  # A server that is not what it claims can break its client in any way.
            return self._failed(error)
        raw, reading, facts = output["raw"], output["parsed"], output["raw"].response_metadata
        text = raw.text or json.dumps(raw.tool_calls or raw.additional_kwargs.get("refusal"))
        if reading is None:
            failure = _FINISHES.get(facts.get("finish_reason")) or _explain(output["parsing_error"])
            return Heard(self.name, text, failure=failure or _MALFORMED)
        if not _points_into(reading, message):
            failure = (
                "The model's reading held words that are not in your message, so I "
                "set it aside. Try other words."
            )
            return Heard(self.name, text, failure=failure)
        runner_up = facts.get("runner_up")
        return Heard(self.name, text, reading, notation.parse(runner_up) if runner_up else None)

    def _failed(self, error: Exception) -> Heard:
        completion = getattr(error, "completion", None)
        choice = completion.choices[0] if completion else None
        failure = (choice and _FINISHES.get(choice.finish_reason)) or _explain(error)
        unknown = f"The model's reply could not be used ({type(error).__name__}). Check OPENAI_BASE_URL."
        return Heard(self.name, choice and choice.message.content, failure=failure or unknown)


def _explain(error: BaseException | None) -> str | None:
    return next((text for kind, text in _FAILURES.items() if isinstance(error, kind)), None)


def _points_into(reading: Reading, message: str) -> bool:
    """The guard that holds for every model, including those that no grammar can bind."""
    return all(
        mark.role in FLAGS or places(tidy(mark.words or ""), message)
        for request in reading.requests
        for mark in request.marks
    )
