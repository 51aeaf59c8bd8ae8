"""Applying one message's requests to the goals under discussion. Nothing here stores anything."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ad_account.wording import listing
from intents.goals import Scope
from planner.amending import amended, can_take, swaps_kind
from planner.compiling import NO_BRAND_TERMS
from planner.correcting import corrected, repeated
from planner.desk import Desk, Question
from planner.directory import Directory
from planner.drafts import Doubt, Draft, draft_of
from planner.reading import SCOPES, Act, Reading, Request, Role, Topic
from planner.removing import removed
from planner.scopes import scope_of
from planner.settling import checked_goal, settle


def edits_in(reading: Reading) -> list[Request]:
    return [request for request in reading.requests if request.act in (Act.SET, Act.FIX, Act.ALSO, Act.DROP)]


def edit(desk: Desk, requests: Sequence[Request], message: str, directory: Directory) -> Desk:
    """The desk with the requests made into goals. Raises a `Question` if any cannot be."""
    start = replace(desk, notes=())
    changes = [(request.act, desk.with_subject(draft_of(request, message))) for request in requests]
    return settle(_Edit(start, directory).of(changes), directory)


class _Edit:
    def __init__(self, start: Desk, directory: Directory) -> None:
        self._start, self._directory = start, directory
        # The drafts behind an open question, which this message may answer or walk away from.
        self._waiting, self._answered = list(start.drafts), False

    def of(self, changes: Sequence[tuple[Act, Draft]]) -> Desk:
        desk = replace(self._start, drafts=(), in_doubt=None)
        desk = desk if self._waiting else replace(desk, before=desk)
        for at, (act, change) in enumerate(changes):
            try:
                desk = self._apply(act, change, desk)
            except Doubt as doubt:
                raise self._asking(doubt, changes, at) from None
            except Question as question:
                # Whichever option is chosen, the rest of the message still counts.
                options = [
                    (label, self._finishing(option, changes[at + 1 :])) for label, option in question.options
                ]
                raise Question(question.text, self._start, options) from None
        if self._answered or not self._waiting:
            return replace(desk, drafts=(*self._waiting, *desk.drafts))
        left = listing(dict.fromkeys(f"“{draft.said[0]}”" for draft in self._waiting))
        before = self._start.before
        if before and before.goals != self._start.goals:
            # The unfinished change had already taken goals off the desk, and they must come back.
            return _Edit(before, self._directory).of(changes).noting(f"I have left {left} aside.")
        return desk.noting(f"I have left {left} aside.")

    def _finishing(self, desk: Desk, changes: Sequence[tuple[Act, Draft]]) -> Desk:
        for act, change in changes:
            try:
                desk = self._apply(act, change, desk)
            except Doubt, Question:
                desk = desk.noting("Part of that message was unclear too, so please say it again.")
        return desk

    def _asking(self, doubt: Doubt, changes: Sequence[tuple[Act, Draft]], at: int) -> Question:
        """A doubt met before there is a draft to hold it, such as which product a removal names."""
        options, (act, change) = [], changes[at]
        for label, detail in doubt.options:
            chosen = [*changes[:at], (act, change.swapping([doubt.about], [detail])), *changes[at + 1 :]]
            with suppress(Question):
                options.append((label, _Edit(self._start, self._directory).of(chosen)))
        return Question(doubt.question, self._start, options)

    def _apply(self, act: Act, change: Draft, desk: Desk) -> Desk:
        directory = self._directory.with_terms(desk.goals.brand_terms)
        if change.topic == Topic.TERMS:
            self._answered = True
            return _with_terms(desk, change, adding=act != Act.DROP)
        if act == Act.DROP:
            return (
                removed(change, desk, directory)
                if change.topic or change.having(*SCOPES, Role.NUMBER)
                else self._undone()
            )
        if act == Act.ALSO:
            return repeated(change, desk, self._waiting)
        if act == Act.FIX and not (change.details or change.topic):
            raise Doubt("What should I change about it?")
        if self._answers(act, change, directory):
            return desk
        return desk.drafting(change) if act == Act.SET else corrected(change, desk, directory)

    def _undone(self) -> Desk:
        if self._start.before is None:
            raise Doubt("Which goal should go? Name it, or give its number.")
        self._waiting = []
        return self._start.before

    def _answers(self, act: Act, change: Draft, directory: Directory) -> bool:
        """Amend a waiting draft, if the change is about one: first those in doubt, then any."""
        doubtful = [draft for draft in self._waiting if _is_doubtful(draft, directory)]
        if act == Act.SET:
            fitting = [
                draft for draft in doubtful if draft.topic in (None, change.topic) and not self._answered
            ]
        else:
            fitting = [draft for draft in (*doubtful, *self._waiting) if can_take(draft, change)]
            fitting += [draft for draft in self._waiting if swaps_kind(draft, change)]
        if not fitting:
            return False
        in_doubt = self._start.in_doubt if self._start.in_doubt in fitting[0].details else None
        # Goals that share an unclear name share its answer.
        shared = [draft for draft in doubtful if in_doubt in draft.details and can_take(draft, change)]
        near = _offered(fitting[0], directory) or self._start.subject
        self._waiting = [
            amended(draft, change, near, in_doubt) if draft is fitting[0] or draft in shared else draft
            for draft in self._waiting
        ]
        self._answered = True
        return True


def _is_doubtful(draft: Draft, directory: Directory) -> bool:
    try:
        checked_goal(draft, directory)
    except Doubt:
        return True
    return False


def _offered(draft: Draft, directory: Directory) -> Scope | None:
    """The candidates of the open question, among which its answer is looked for first."""
    try:
        return scope_of(draft, directory)
    except Doubt as doubt:
        offered = [detail.value for _, detail in doubt.options if isinstance(detail.value, Scope)]
        return next((scope for scope in offered if max(map(len, scope.named().values())) > 1), None)


def _with_terms(desk: Desk, change: Draft, *, adding: bool) -> Desk:
    named = [detail.words.lower() for detail in change.having(Role.TERM)]
    if not named:
        raise Doubt(NO_BRAND_TERMS)
    terms = [term for term in desk.goals.brand_terms if adding or term.lower() not in named]
    terms += [term for term in named if adding and term not in map(str.lower, terms)]
    if not terms and any(goal.scope.mentions("brand_terms") for goal in desk.goals.goals):
        raise Doubt("Some goals rest on brand terms, and that would leave none. Which should replace it?")
    return replace(desk, goals=desk.goals.model_copy(update={"brand_terms": tuple(terms)}))
