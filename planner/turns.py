"""One turn: from a message, and what the model made of it, to a reply and the conversation after it."""

from collections.abc import Sequence
from dataclasses import replace

from ad_account.errors import Refusal
from intents.goals import Scope
from planner import answers
from planner.conversation import LONGEST_MESSAGE, Conversation, is_no, is_yes
from planner.desk import Desk, Question
from planner.directory import Directory
from planner.drafts import Doubt, draft_of
from planner.editing import edit, edits_in
from planner.listening import Heard
from planner.proposals import describe
from planner.reading import SCOPES, Act, Reading, Request, Topic
from planner.replies import NOT_A_GOAL, Outcome, Reply, says
from planner.second_thoughts import UNSURE, question_reading
from planner.settling import settle
from planner.starting_plan import starting_plan
from planner.tools import Tools

Taken = tuple[Reply, Conversation]


def take_turn(state: Conversation, message: str, heard: Heard | None, tools: Tools) -> Taken:
    """`heard` is None for a message that needs no model."""
    state = state.caught_up(tools.goals)
    turn = _Turn(state, message, tools)
    if len(message) > LONGEST_MESSAGE:
        return turn.saying(
            "refuse", f"That is over {LONGEST_MESSAGE} characters. Send it as several messages."
        )
    if heard and heard.reading:
        return turn.read(heard.reading, heard.runner_up)
    if heard:
        return turn.saying("refuse", f"{heard.failure} Nothing was changed.")
    if (option := state.option(message)) is not None:
        return turn.settling(option)
    if is_yes(message):
        return turn.agreeing()
    return (
        turn.declining() if is_no(message) else turn.saying("clarify", "State a goal, or ask me something.")
    )


def _of(reading: Reading, *acts: Act) -> list[Request]:
    return [request for request in reading.requests if request.act in acts]


class _Turn:
    def __init__(self, state: Conversation, message: str, tools: Tools) -> None:
        self._state, self._message, self._tools = state, message, tools
        self._directory = Directory(tools.plan.account, state.desk.goals.brand_terms, tools.plan.today)

    def saying(self, outcome: Outcome, *lines: str) -> Taken:
        return says(outcome, *lines), self._state

    def agreeing(self) -> Taken:
        state = self._state
        if state.options or state.desk.drafts:
            return self.saying("clarify", "My question is still open. Answer it, or say no to drop it.")
        if state.shown is not None and state.supposed is None:
            return Reply("intents", [], state.shown, agreed=True), state
        if state.desk.goals != state.in_force:
            return self.settling(state.desk.noting("Things have moved on, so here is the proposal again."))
        return self.saying(
            "answer", "Nothing is waiting for a yes." + " A what-if sets nothing." * bool(state.supposed)
        )

    def declining(self) -> Taken:
        in_force, desk = self._state.in_force, self._state.desk
        if desk.goals == in_force and not (desk.drafts or self._state.options):
            return self.saying("answer", "Nothing is waiting. To take back the last change, say “undo that”.")
        kept = Desk(in_force, made=desk.made).without(*set(desk.goals.goals) - set(in_force.goals))
        return says("answer", "Dropped. Your goals are as they were."), Conversation(in_force, kept)

    def read(self, reading: Reading, runner_up: Reading | None) -> Taken:
        questions = _of(reading, Act.ASK)
        cannot = [reply for act, reply in NOT_A_GOAL.items() if _of(reading, act)]
        if edits := edits_in(reading):
            reply, state = self._editing(edits, runner_up)
            asides = [f"About the rest of that: {each.text}" for each in cannot]
            asides += [
                line for each in questions if each.topic != Topic.PLAN for line in self._asked(each)[0].lines
            ]
            return replace(reply, lines=[*asides, *reply.lines]), state
        if suppositions := _of(reading, Act.WHATIF):
            return self._supposing(suppositions)
        if questions:
            *others, (reply, state) = map(
                self._asked, sorted(questions, key=lambda each: each.topic == Topic.PLAN)
            )
            earlier = [line for each, _ in others if each.lines != reply.lines for line in each.lines]
            return replace(reply, lines=[*earlier, *reply.lines]), state
        if _of(reading, Act.AGREE) and not cannot:
            waiting = self._state.shown is not None
            return (
                self.saying("clarify", "To put it in force, say just “yes”.") if waiting else self.agreeing()
            )
        if _of(reading, Act.UNSUPPORTED) and not _of(reading, Act.OUTSIDE):
            suggested = answers.suggestion_lines(self._tools, self._directory.reach(Scope()).targets)
            return self.saying("refuse", *NOT_A_GOAL[Act.UNSUPPORTED].lines, *suggested)
        return next(iter(cannot), NOT_A_GOAL[Act.VAGUE]), self._state

    def _editing(self, edits: Sequence[Request], runner_up: Reading | None) -> Taken:
        if self._state.supposed and all(request.act == Act.FIX for request in edits):
            return self._supposing(edits)
        desk = self._state.desk
        if self._state.presumed and all(request.act in (Act.FIX, Act.ALSO) for request in edits):
            desk = self._state.presumed
        try:
            edited = edit(desk, edits, self._message, self._directory)
            if edited.goals != desk.goals:
                question_reading(edits, runner_up, self._message, desk, edited, self._directory)
        except Question as question:
            return self._asking(question)
        return self._proposing(edited)

    def settling(self, desk: Desk) -> Taken:
        try:
            return self._proposing(settle(desk, self._directory))
        except Question as question:
            return self._asking(question)

    def _asking(self, question: Question) -> Taken:
        lines = [f"  {number}. {label}" for number, (label, _) in enumerate(question.options, start=1)]
        options = tuple(desk for _, desk in question.options)
        presumed = options[0] if question.text == UNSURE else None
        state = Conversation(self._state.in_force, question.desk, options, presumed=presumed)
        return says("clarify", question.text, *lines), state

    def _proposing(self, desk: Desk) -> Taken:
        in_force, notes, desk = self._state.in_force, desk.notes, replace(desk, notes=())
        if desk.goals == in_force:
            restated = not notes and desk.made != self._state.desk.made[: len(desk.made)]
            reply = (
                says("intents", "That is already in force.")
                if restated
                else says("answer", *notes, "Your goals stay as they are.")
            )
            return reply, Conversation(in_force, desk)
        try:
            lines = [*notes, *describe(desk.goals, self._tools)]
        except Refusal as refusal:
            return self.saying("clarify", f"{refusal.cause} {refusal.remedy}")
        return Reply("intents", lines, desk.goals), Conversation(in_force, desk, shown=desk.goals)

    def _supposing(self, requests: Sequence[Request]) -> Taken:
        """A what-if is worked out on a copy of the desk, which only a further what-if sees."""
        state = self._state
        acts = (Act.SET if request.act == Act.WHATIF and request.topic else Act.FIX for request in requests)
        edits = [request.model_copy(update={"act": act}) for request, act in zip(requests, acts, strict=True)]
        start = (state.supposed if edits[0].act == Act.FIX else None) or replace(state.desk, drafts=())
        try:
            desk = edit(start, edits, self._message, self._directory)
            lines = ["If you set that:", *describe(desk.goals, self._tools), "Nothing was changed."]
        except Question as question:
            return _unnumbered(question.text, question.options), replace(
                state, supposed=question.desk, options=()
            )
        except Refusal as refusal:
            return self.saying("clarify", f"{refusal.cause} {refusal.remedy}")
        return Reply("answer", lines), replace(state, supposed=desk)

    def _asked(self, request: Request) -> Taken:
        desk = self._state.desk
        if request.topic == Topic.PLAN:
            goals, reasons = starting_plan(self._directory, desk.goals, self._message)
            return self._proposing(Desk(goals, made=desk.made, before=desk, notes=tuple(reasons)))
        draft = desk.with_subject(draft_of(request, self._message))
        try:
            scope, lines = answers.answer(draft, self._directory, self._tools)
        except Doubt as doubt:
            return _unnumbered(doubt.question, doubt.options), self._state
        desk = replace(desk, subject=scope) if draft.having(*SCOPES) else desk
        return Reply("answer", lines), replace(self._state, desk=desk, supposed=None)


def _unnumbered(question: str, options: Sequence[tuple[str, object]]) -> Reply:
    """Choosing by number would set a goal, which a question or a what-if must not."""
    return says("clarify", question, *(f"  - {label}" for label, _ in options))
