"""A chat model that says what a test tells it to, in the planner's notation."""

from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableLambda
from pydantic import Field

from bidwright import Bidwright
from planner import notation

PETS, PETS_TODAY = Path(__file__).parents[1] / "planner" / "cases" / "pets", "2027-01-04"


class Scripted(BaseChatModel):
    """`readings` maps a message to its reading. A runner-up follows " || "."""

    model_name: str = "scripted"
    readings: dict = Field(default_factory=dict)

    @property
    def _llm_type(self):
        return "scripted"

    def _generate(self, messages, *_, **__):
        first, _, second = self.readings[messages[-1].text].partition(" || ")
        reply = AIMessage(first, response_metadata={"runner_up": second})
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def with_structured_output(self, schema, **_):
        return self | RunnableLambda(
            lambda raw: {"raw": raw, "parsed": notation.parse(raw.text), "parsing_error": None}
        )


class Talk:
    """Call it with lines of the form "message => reading". A yes, a no or a number needs no reading."""

    def __init__(self, *, confirmed=True, **options):
        self.model = Scripted()
        self.api = Bidwright(model=self.model, **options)
        self.chat = self.api.chat(confirmed=confirmed)

    def __call__(self, *lines):
        for line in lines:
            message, _, reading = line.partition(" => ")
            self.model.readings[message] = reading
            turn = self.chat.say(message)
        return turn


def plain(goals):
    return [{key: value for key, value in goal.items() if key != "said"} for goal in goals]
