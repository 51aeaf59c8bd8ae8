"""All that a model may say about a message: what is asked for, and which of its words say so."""

from enum import StrEnum, auto

from pydantic import BaseModel, ConfigDict


class Act(StrEnum):
    SET = auto()
    FIX = auto()
    ALSO = auto()
    DROP = auto()
    WHATIF = auto()
    ASK = auto()
    AGREE = auto()
    VAGUE = auto()
    SETBID = auto()
    UNSUPPORTED = auto()
    OUTSIDE = auto()


class Topic(StrEnum):
    EFFICIENCY = auto()
    CPA = auto()
    PROFIT = auto()
    GROW = auto()
    LIQUIDATE = auto()
    BUDGET = auto()
    PROTECT = auto()
    BIDS = auto()
    STEP = auto()
    FREEZE = auto()
    PAUSE = auto()
    STOCK = auto()
    TERMS = auto()
    WHY = auto()
    REJECTED = auto()
    CHANGES = auto()
    GOALS = auto()
    RESULTS = auto()
    BEST = auto()
    WORST = auto()
    MARGINS = auto()
    PLAN = auto()
    HELP = auto()


class Role(StrEnum):
    ACOS = auto()
    ROAS = auto()
    TACOS = auto()
    MARGIN = auto()
    AMOUNT = auto()
    SPENT = auto()
    MAX = auto()
    MIN = auto()
    UP = auto()
    DOWN = auto()
    BOTH = auto()
    UNITS = auto()
    NUMBER = auto()

    COVER = auto()
    FROM = auto()
    UNTIL = auto()
    DURING = auto()
    TERM = auto()

    PRODUCT = auto()
    PRODUCTS = auto()
    CAMPAIGN = auto()
    CAMPAIGNS = auto()
    GROUP = auto()
    PORTFOLIO = auto()
    KEYWORD = auto()
    KEYWORDS = auto()

    BRAND = auto()
    EXACT = auto()
    PHRASE = auto()
    BROAD = auto()
    AUTO = auto()
    TARGETING = auto()
    REST = auto()
    SAME = auto()
    ALL = auto()

    DAILY = auto()
    WEEKLY = auto()
    MONTHLY = auto()
    TOTAL = auto()
    BREAKEVEN = auto()
    NORAISE = auto()
    NOCUT = auto()
    ALWAYS = auto()


def _between[T](members: list[T], first: T, last: T) -> tuple[T, ...]:
    return tuple(members[members.index(first) : members.index(last) + 1])


GOAL_TOPICS = _between(list(Topic), Topic.EFFICIENCY, Topic.TERMS)
QUESTION_TOPICS = (Topic.STOCK, *_between(list(Topic), Topic.WHY, Topic.HELP))
TOPICS_OF: dict[Act, tuple[Topic | None, ...]] = {
    **dict.fromkeys(Act, (None,)),
    **dict.fromkeys((Act.FIX, Act.DROP, Act.WHATIF), (*GOAL_TOPICS, None)),
    Act.SET: GOAL_TOPICS,
    Act.ASK: QUESTION_TOPICS,
}
NUMBERS = _between(list(Role), Role.ACOS, Role.NUMBER)
DATES = (Role.FROM, Role.UNTIL, Role.DURING)
NAMES = _between(list(Role), Role.PRODUCT, Role.KEYWORDS)
MATCH_TYPES = _between(list(Role), Role.EXACT, Role.TARGETING)
SCOPES = _between(list(Role), Role.PRODUCT, Role.ALL)
PERIODS = _between(list(Role), Role.DAILY, Role.TOTAL)
# Roles that are a fact in themselves, and so point at no words.
FLAGS = _between(list(Role), Role.BRAND, Role.ALWAYS)
PLURALS = {Role.PRODUCT: Role.PRODUCTS, Role.CAMPAIGN: Role.CAMPAIGNS, Role.KEYWORD: Role.KEYWORDS}
EXCLUDABLE = (*NAMES, Role.BRAND, *MATCH_TYPES)


class _Strict(BaseModel):
    """No field has a default, since OpenAI's strict schemas allow none."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Mark(_Strict):
    """One detail of a request. `words` are copied from the message, and `english` translates a name."""

    role: Role
    excluded: bool
    words: str | None
    english: str | None


class Request(_Strict):
    """One thing that the message asks for."""

    act: Act
    topic: Topic | None
    marks: list[Mark]


class Reading(_Strict):
    """Everything that the message asks for, in its order."""

    requests: list[Request]
