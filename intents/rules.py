"""Every reason for which a bid can be rejected or held back. The codes are stable."""

from enum import StrEnum


class Rule(StrEnum):
    """A goal's filter has the name of its kind."""

    meaning: str

    def __new__(cls, code: str, meaning: str = "") -> Rule:
        rule = str.__new__(cls, code)
        rule._value_, rule.meaning = code, meaning
        return rule

    UNKNOWN_TARGET = "unknown_target", "no imported bulk sheet has this id"
    DUPLICATE_ROW = "duplicate_row", "Amazon refuses an id that appears twice in one sheet"
    INVALID_STATE = "invalid_state", "the state must be enabled, paused or archived"
    NON_FINITE = "non_finite", "the bid is not a finite number"
    BID_PRECISION = "bid_precision", "the bid has more decimals than the marketplace takes"
    STALE_DATA = "stale_data", "the data ended over 14 days ago"
    INACTIVE_PARENT = (
        "inactive_parent",
        "its campaign, ad group or product ads are paused, ended or ineligible",
    )
    MARKETPLACE_BID = "marketplace_bid", "the marketplace's range of bids"
    CAMPAIGN_BUDGET = "campaign_budget", "a bid may not exceed its campaign's daily budget"
    OUT_OF_STOCK = "out_of_stock", "no raises on a product without stock"
    PARTIAL_DATA = "partial_data", "Amazon left Sponsored Products rows out of the newest sheet"
    PLACEMENT_RANGE = "placement_range", "an adjustment is a whole percentage from 0 to 900"
    BUDGET_RANGE = "budget_range", "the marketplace's range of daily budgets"
    CAMPAIGN_FIELDS = "campaign_fields", "an empty Portfolio ID or End Date would erase the campaign's"
    KEYWORD_TEXT = "keyword_text", "a keyword needs a match type, and at most 80 characters and 10 words"
    DUPLICATE = "duplicate", "the account already has it"
    BRAND_TERM = "brand_term", "a brand term or a product of your own is never negated"

    FREEZE = "freeze", "its bids are frozen"
    PAUSE = "pause", "it is to stay paused"
    BID_LIMITS = "bid_limits", "the limits on each bid"
    STOCK_GUARD = "stock_guard", "stock is low"
    PROTECT = "protect", "it is protected from cuts"
    STEP_LIMIT = "step_limit", "the step limit"
    EFFICIENCY = "efficiency", "the ACOS ceiling"
    TACOS = "tacos", "the ceiling on ad spend over total sales"
    CPA = "cpa", "the ceiling on cost per order"
    PROFIT = "profit", "the margin to be left"
    GROW = "grow", "the ceiling on growth"
    LIQUIDATE = "liquidate", "the ceiling on clearing stock"
    BUDGET = "budget", "the budget"

    # Bidwright's own restraint. These reject nobody else's bids.
    NOT_RUNNING = "not_running", "it is not running"
    NOT_LISTED = "not_listed", "the newest sheet leaves it out, so its state is unknown"
    RESTOCKED = "restocked", "stock is back, so the earlier bid returns"
    PARKED = "parked", "it was parked by hand at a token bid"
    NO_NEW_DATA = "no_new_data", "it has earned no new data since its bid changed"
    MOVED_THIS_WEEK = "moved_this_week", "its bid has already moved over 25% in seven days"
    LOSING_GROUND = "losing_ground", "it is protected and has been losing impressions"
    NO_SALES = "no_sales", "the account has no sales yet to value a raise by"
    NO_TRAFFIC = "no_traffic", "it has had no impressions, so a cut would save nothing"
    SHORT_HISTORY = "short_history", "the data cover under a week, so steps are smaller"
