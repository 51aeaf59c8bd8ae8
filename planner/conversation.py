"""What a conversation remembers between turns: what waits for a yes, and what for an answer."""

from dataclasses import dataclass, replace

from intents.goals import Goal, GoalSet
from planner.desk import Desk

LONGEST_MESSAGE = 600
# Consent is never a model's to give, so it is a whole message from this list.
_YES = "y|yes|yes please|yep|yeah|ok|okay|confirm|apply|ja|sí|si|sì|oui|sim|はい|是|好|确认".split("|")
_NO = "n|no|no thanks|nope|cancel|nein|non|não|いいえ|不|取消".split("|")


def _bare(message: str) -> str:
    return message.lower().replace(",", "").strip(" .!。")


def is_yes(message: str) -> bool:
    return _bare(message) in _YES


def is_no(message: str) -> bool:
    return _bare(message) in _NO


@dataclass(frozen=True)
class Conversation:
    """Immutable, so that a turn which cannot be stored leaves it as it was.

    Attributes:
        in_force: the goals that the desk's changes were made against.
        options: what the last question offered, by number.
        shown: the proposal that the user has been read, which alone a yes applies.
        supposed: the desk of the last what-if, while it is still the subject.
        presumed: the likelier of the readings asked about, which a correction is taken to correct.
    """

    in_force: GoalSet
    desk: Desk
    options: tuple[Desk, ...] = ()
    shown: GoalSet | None = None
    supposed: Desk | None = None
    presumed: Desk | None = None

    @classmethod
    def about(cls, goals: GoalSet) -> Conversation:
        return cls(goals, Desk(goals))

    def needs_a_model(self, message: str) -> bool:
        is_reply = is_yes(message) or is_no(message) or self.option(message) is not None
        return 0 < len(message) <= LONGEST_MESSAGE and not is_reply

    def option(self, message: str) -> Desk | None:
        by_number = {str(number): option for number, option in enumerate(self.options, start=1)}
        return (
            self.options[0] if is_yes(message) and len(self.options) == 1 else by_number.get(_bare(message))
        )

    def messages_behind(self, goal: Goal) -> tuple[str, ...]:
        made = (each for turn in reversed(self.desk.made) for each in turn if each.goal == goal)
        return next((each.draft.said for each in made), (goal.said or "",))

    def applied(self, proposal: GoalSet) -> Conversation:
        return replace(self, in_force=proposal, shown=None)

    def caught_up(self, now: GoalSet) -> Conversation:
        """If someone else has changed the goals, ours are laid over theirs, to be read back again."""
        before, ours = self.in_force, self.desk.goals
        if now == before:
            return self
        kept = [goal for goal in now.goals if goal in ours.goals or goal not in before.goals]
        added = [goal for goal in ours.goals if goal not in (*before.goals, *kept)]
        terms = (now if ours.brand_terms == before.brand_terms else ours).brand_terms
        return Conversation(now, Desk(GoalSet(brand_terms=terms, goals=(*kept, *added)), self.desk.drafts))
