"""A conversation with the planner, stored turn by turn."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.language_models import BaseChatModel

from ad_account.errors import Refusal
from bidwright.planner_tools import PlannerTools
from bidwright.results import ChatTurn
from bidwright.review.views import GoalProposal
from bidwright.settings import Settings
from bidwright.workspace import Workspace
from intents.goals import NO_GOALS, GoalsInForce
from planner.conversation import Conversation, is_yes
from planner.listening import Heard, Listener
from planner.models import open_model
from planner.replies import Reply
from planner.text import tidy
from planner.turns import take_turn
from storage import conversations
from storage.goals import add_goals, goals_in_force

__all__ = ["Chat", "is_yes", "model_from"]

_ASK, _DONE = "Say yes to put this in force, or tell me what to change.", "Your goals are updated."


@dataclass(frozen=True)
class _Progress:
    """`turns` gives the stored turn of each message so far."""

    state: Conversation | None = None
    conversation: int | None = None
    turns: dict[str, int] = field(default_factory=dict)


def model_from(settings: Settings) -> BaseChatModel:
    return open_model(
        settings.model,
        settings.openai_api_key,
        settings.openai_base_url,
        settings.model_timeout,
        settings.device,
    )


class Chat:
    """Sets goals and answers questions. With `confirmed`, each proposal takes effect without a yes.

    `proposal` is the one that a yes would put in force, if one is waiting.
    """

    def __init__(
        self,
        workspace: Callable[..., AbstractContextManager[Workspace]],
        model: BaseChatModel,
        device: str,
        *,
        confirmed: bool,
    ) -> None:
        self._workspace, self._listener, self._device, self._confirmed = (
            workspace,
            Listener(model),
            device,
            confirmed,
        )
        self._progress = _Progress()
        self.proposal: GoalProposal | None = None

    def say(self, message: str) -> ChatTurn:
        # The model and the forecast are slow, so the store is locked only to write their result.
        message, heard = tidy(message), self.hear(message)
        while True:
            with self._workspace(write=False) as space:
                goals = goals_in_force(space.connection, space.stored)
                tools = PlannerTools(space, goals, self._device)
                reply, state = self._reply(tools, message, heard)
                proposal = (
                    tools.proposal(reply.proposal) if reply.proposal and not reply.agreed else self.proposal
                )
            with self._workspace(write=True) as space:
                if goals_in_force(space.connection, space.stored).revision != goals.revision:
                    continue
                turn, progress = self._record(space, goals, message, heard, reply, state)
            self._progress, self.proposal = progress, None if turn.proposed is None else proposal
            return turn

    def prepare(self) -> None:
        """Download and load an embedded model now, so that the first message does not wait for it."""
        self._listener.prepare()

    def hear(self, message: str) -> Heard | None:
        state = self._progress.state or Conversation.about(NO_GOALS.stated)
        return self._listener.hear(tidy(message)) if state.needs_a_model(tidy(message)) else None

    def adopt(
        self, space: Workspace, message: str, heard: Heard | None, confirm: Callable[[str], bool] | None
    ) -> None:
        """Put one message's goals in force within a caller's transaction, or refuse."""

        def take(message: str, heard: Heard | None) -> Reply:
            goals = goals_in_force(space.connection, space.stored)
            reply, state = self._reply(PlannerTools(space, goals, self._device), message, heard)
            _, self._progress = self._record(space, goals, message, heard, reply, state)
            return reply

        reply = take(tidy(message), heard)
        if reply.outcome != "intents":
            remedy = "State the whole goal in --goal, or work it out in `bidwright chat`."
            raise Refusal(" ".join(reply.text.split()), remedy, place="--goal")
        if reply.proposal is not None and not self._confirmed:
            if not (confirm and confirm(reply.text)):
                raise Refusal(
                    "The goal was not confirmed, so nothing was changed.",
                    "Answer yes, or pass --yes.",
                    place="--goal",
                )
            take("yes", None)

    def _reply(self, tools: PlannerTools, message: str, heard: Heard | None) -> tuple[Reply, Conversation]:
        return take_turn(self._progress.state or Conversation.about(tools.goals), message, heard, tools)

    def _record(
        self,
        space: Workspace,
        goals: GoalsInForce,
        message: str,
        heard: Heard | None,
        reply: Reply,
        state: Conversation,
    ) -> tuple[ChatTurn, _Progress]:
        connection, before = space.connection, goals
        applies = reply.proposal is not None and (reply.agreed or self._confirmed)
        if (proposal := reply.proposal) is not None:
            reply = replace(reply, lines=[*reply.lines, _DONE if applies else _ASK])
            if applies:
                goals = add_goals(connection, space.stored, goals.replaced_by(proposal, space.today))
                state = state.applied(proposal)
                if not reply.agreed:
                    conversations.mark_unreviewed(connection, goals)
        conversation = self._progress.conversation or conversations.add_conversation(connection, space.stored)
        turn = conversations.Turn(
            day=space.today,
            message=message,
            model=heard.model if heard else None,
            raw_output=heard.raw if heard else None,
            outcome=reply.outcome,
            reply=reply.text,
            goal_revision=goals.revision if applies else None,
        )
        turn_id = conversations.add_turn(connection, conversation, turn)
        turns = self._progress.turns | {message: turn_id}
        for number, goal in enumerate(goals.stated.goals, start=1):
            if goal not in before.stated.goals:
                sources = [turns[said] for said in state.messages_behind(goal) if said in turns]
                conversations.link_goal(
                    connection, goals, number, sources or [turn_id], reviewed=reply.agreed
                )
        proposed: list[dict[str, Any]] | None = (
            None if state.shown is None else state.shown.as_written()["goals"]
        )
        result = ChatTurn(
            **space.identity,
            **goals.stated.as_written(),
            conversation=conversation,
            outcome=reply.outcome,
            reply=reply.text,
            proposed=proposed,
            model=turn.model,
        )
        return result, _Progress(state, conversation, turns)
