"""From a plan to bids: the controller proposes, the filters dispose, and every decision is written down."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ad_account.columns import Integers, divide, union
from ad_account.decisions import DECISIONS
from ad_account.forecast import Outlook
from ad_account.marketplaces import MICROS
from ad_account.records import CHANGES
from bidwright.held_back import Restraints
from bidwright.notices import fallen_from
from controller.front import NO_MEMORY, Controller, Memory, Proposal
from filters.gate import Gate, Judgement
from filters.verdicts import gather
from intents.bounds import unguarded_bids
from intents.rules import Rule
from intents.worth import worth_of


@dataclass(frozen=True)
class Decided:
    gate: Gate
    proposal: Proposal
    bids: Integers
    before: Outlook
    after: Outlook
    decisions: pl.DataFrame
    changes: pl.DataFrame
    verdicts: pl.DataFrame


def judged(gate: Gate, controller: Controller, proposed: Integers) -> Judgement:
    return gate.judge(
        proposed.astype(np.float64),
        proposed != gate.plan.account.bids,
        controller.outlook(proposed, gate.plan.running),
        controller.outlook(gate.fallback, gate.fallback_running),
    )


def decide(
    gate: Gate, controller: Controller, earlier_changes: pl.DataFrame | None, memory: Memory = NO_MEMORY
) -> Decided:
    """`earlier_changes` are those of a run since which nothing is new. Only they are proposed again."""
    plan, account = gate.plan, gate.plan.account
    proposal = controller.propose(memory)
    proposed = proposal.bids if earlier_changes is None else _still_to_make(gate, earlier_changes)
    judgement = judged(gate, controller, proposed)
    bids = judgement.bids
    before, after = (
        controller.outlook(account.bids, plan.running_before),
        controller.outlook(bids, plan.running),
    )
    restraints = Restraints(gate, proposal, bids)

    has_objective = worth_of(plan).has_objective
    cause = pl.Series(["no_objective", "too_small", "objective"]).gather(
        has_objective * (1 + (bids != account.bids))
    )
    cause_goal = np.zeros(len(account), np.int64)
    for targets, rule, reach in restraints.causes():
        cause, cause_goal[targets] = cause.set(pl.Series(targets), rule.value), reach.number if reach else 0
    cause = cause.set(pl.Series(bids != proposal.bids), "repeat")

    history = plan.history
    decisions = account.targets.select(
        "target_id",
        "campaign",
        "ad_group",
        "state",
        "max_uplift",
        target="label",
        old_bid="bid",
        bid=bids,
        new_state=account.per_target(plan.switches)["state"],
        cause=cause,
        cause_goal=cause_goal,
        wanted=proposal.wanted,
        objective=plan.objective,
        edited_from=account.trail.previous_bid * account.trail.edited_by_hand,
        not_applied=account.trail.not_applied,
        fallen_from=fallen_from(plan, bids),
        earlier_bid=np.round(history.earlier_bid.astype(np.float64) * MICROS).astype(np.int64),
        days=history.days.sum(axis=1),
        **{name: history.total(name) for name in ("impressions", "clicks", "orders", "spend", "sales")},
        **controller.beliefs(),
        click_value=proposal.click_value,
        click_cost=divide(before.spend, before.clicks, np.nan),
        spend_before=before.spend,
        spend_after=after.spend,
        sales_before=before.sales,
        sales_after=after.sales,
    )
    optional = pl.col("cause_goal", "objective", "edited_from", "not_applied", "fallen_from", "earlier_bid")
    decisions = (
        decisions.with_columns(optional.replace(0, None))
        .fill_nan(None)
        .select(DECISIONS.names())
        .cast(DECISIONS)
    )
    decisions = _blame_the_filters(decisions, judgement.verdicts)
    verdicts = gather([judgement.verdicts, restraints.held_back(controller, after)])
    return Decided(gate, proposal, bids, before, after, decisions, _changes(gate, decisions), verdicts)


def _still_to_make(gate: Gate, earlier_changes: pl.DataFrame) -> Integers:
    """An earlier run's bids, except where someone has set another since or the target has stopped."""
    account = gate.plan.account
    earlier = account.per_target(earlier_changes)
    open_to_change = (
        (earlier["old_bid"].fill_null(0).to_numpy() == account.bids) & gate.plan.running & account.listed
    )
    return np.where(open_to_change, earlier["bid"].fill_null(0).to_numpy(), account.bids)


def _blame_the_filters(decisions: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    """Where a filter had the last word, it is the cause. A correction is more final than a rejection."""
    last = verdicts.sort("outcome", maintain_order=True).unique("target_id", keep="first")
    return decisions.update(
        last.select("target_id", cause="filter", cause_goal="goal_number"), on="target_id", include_nulls=True
    )


def _changes(gate: Gate, decisions: pl.DataFrame) -> pl.DataFrame:
    plan, account = gate.plan, gate.plan.account
    guarded = union(len(account), (bound.targets for bound in gate.bounds if bound.rule == Rule.STOCK_GUARD))
    unguarded = unguarded_bids(plan)
    still_cut = (guarded | (unguarded != account.bids)) & (decisions["bid"].to_numpy() < unguarded)
    targets = account.targets.select(
        "campaign_id",
        "ad_group_id",
        "match_type",
        entity=pl.lit("target"),
        id="target_id",
        old_state="state",
        state=decisions["new_state"],
        old_bid="bid",
        bid=decisions["bid"],
        resume_bid=pl.when(pl.Series(still_cut)).then(pl.Series(unguarded)),
    ).filter((pl.col("bid") != pl.col("old_bid")) | pl.col("state").is_not_null())
    ads = account.ads.select("campaign_id", "ad_group_id", id="ad_id", old_state="state")
    switched_ads = plan.switches.filter(entity="ad").join(ads, on="id")
    rows = pl.concat([targets, switched_ads], how="diagonal")
    return rows.select(CHANGES.names()).sort("campaign_id", "ad_group_id", "entity", "id")
