"""What the planner says back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from intents.goals import GoalSet
from planner.reading import Act

Outcome = Literal["intents", "clarify", "answer", "refuse"]


@dataclass(frozen=True)
class Reply:
    """`proposal` is the goals that a yes would put in force. With `agreed`, that yes has been given."""

    outcome: Outcome
    lines: Sequence[str]
    proposal: GoalSet | None = None
    agreed: bool = False

    @property
    def text(self) -> str:
        """A line break in a title or keyword must not start a line that passes for a read-back."""
        return "\n".join(" ".join(line.splitlines()) for line in self.lines)


def says(outcome: Outcome, *lines: str) -> Reply:
    return Reply(outcome, lines)


NOT_A_GOAL = {
    Act.OUTSIDE: says(
        "refuse", "I only set Amazon Sponsored Products bids, within your goals, so I cannot do that."
    ),
    Act.UNSUPPORTED: says(
        "refuse",
        "I cannot do that on request. I set bids and pause ads from your "
        "goals, and each run suggests placement "
        "adjustments, campaign budgets, negatives, keywords and campaigns where the data support them.",
    ),
    Act.SETBID: says(
        "clarify",
        "I work bids out from goals, and do not set them by hand. "
        "Should that be a highest or a lowest bid, or is there an ACOS or a budget that you are after?",
    ),
    Act.VAGUE: says(
        "clarify",
        "What should I aim for? It might be an ACOS ceiling, the most profit, "
        "growth, a budget or a cap on bids. "
        "Or say “suggest a plan”.",
    ),
}
