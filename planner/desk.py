"""The goals under discussion in a conversation, and a question that holds them up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from intents.goals import Goal, GoalSet, Scope
from planner.drafts import Detail, Draft
from planner.reading import Role


@dataclass(frozen=True)
class Made:
    """A goal of this conversation, with the draft that it came from and the goals that it displaced."""

    draft: Draft
    goal: Goal
    displaced: tuple[Goal, ...] = ()


@dataclass(frozen=True)
class Desk:
    """Immutable, so that a what-if or an option is only another desk.

    Attributes:
        goals: those in force, with every change proposed so far.
        drafts: requests that are not yet goals, because one of them raised a question.
        made: this conversation's goals, grouped by the message that made them.
        in_doubt: the detail that the open question is about.
        subject: the scope last spoken of, which "it" and "them" mean.
        before: the desk that "scrap that" returns to.
        notes: remarks for the next reply.
    """

    goals: GoalSet
    drafts: tuple[Draft, ...] = ()
    made: tuple[tuple[Made, ...], ...] = ()
    in_doubt: Detail | None = None
    subject: Scope | None = None
    before: Desk | None = None
    notes: tuple[str, ...] = ()

    @property
    def last_made(self) -> tuple[Made, ...]:
        return self.made[-1] if self.made else ()

    def without(self, *goals: Goal) -> Desk:
        kept = tuple(goal for goal in self.goals.goals if goal not in goals)
        made = (tuple(each for each in turn if each.goal not in goals) for turn in self.made)
        return replace(
            self, goals=self.goals.model_copy(update={"goals": kept}), made=tuple(filter(None, made))
        )

    def adding(self, *goals: Goal) -> Desk:
        return replace(self, goals=self.goals.model_copy(update={"goals": (*self.goals.goals, *goals)}))

    def drafting(self, *drafts: Draft) -> Desk:
        return replace(self, drafts=(*self.drafts, *drafts))

    def noting(self, note: str) -> Desk:
        return replace(self, notes=(*self.notes, note))

    def with_subject(self, draft: Draft) -> Draft:
        """The draft with "it" or "them" filled in."""
        same = draft.having(Role.SAME)
        return (
            draft.swapping(same, [Detail(Role.SAME, value=self.subject)]) if same and self.subject else draft
        )


class Question(Exception):
    """`desk` waits for an answer in words. Each option is the desk that choosing it leads to."""

    def __init__(self, text: str, desk: Desk, options: Sequence[tuple[str, Desk]] = ()) -> None:
        super().__init__(text)
        self.text, self.desk, self.options = text, desk, tuple(options)
