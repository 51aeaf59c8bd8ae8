"""An apply from end to end: the plan, its approval, the writes and the result."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from ad_account.errors import Refusal
from ad_account.marketplaces import Marketplace
from ad_account.sheet_rows import KEY
from bidwright.ads_api import connecting, ledger
from bidwright.ads_api.approval import Proposal, propose, run_to_apply
from bidwright.ads_api.client import AmazonError, Client
from bidwright.ads_api.desk import Busy, Desk, this_user
from bidwright.ads_api.ledger import IS_LIVE, NOT_LIVE, OUTCOME
from bidwright.ads_api.profiles import choose_profile, list_profiles
from bidwright.ads_api.sending import Sender
from bidwright.ads_api.settings import load_amazon_settings
from bidwright.ads_api.views import ApplyPlan, ApplyReport
from bidwright.exporting import NO_SHEET
from bidwright.follow_up.outcomes import as_rows
from bidwright.review.studies import Study
from bidwright.suggestions.choosing import Include
from bidwright.workspace import Workspace
from storage import ads_api, runs
from storage.runs import StoredRun

StudyOf = Callable[[Workspace, StoredRun], Study]
_NOTHING_SENT = "Nothing was sent."


@dataclass(frozen=True)
class Approval:
    """`confirm` asks a person. True stands for a yes given in advance, and then `show` gets the plan."""

    confirm: Callable[[ApplyPlan], bool] | bool
    approver: str | None
    show: Callable[[ApplyPlan], None]

    def obtain(self, plan: ApplyPlan) -> None:
        if self.confirm is True:
            if plan.cautions:
                raise Refusal(
                    f"Run {plan.run} cannot be applied unattended. {' '.join(plan.cautions)}",
                    f"{_NOTHING_SENT} A person can review it with `bidwright apply "
                    f"{plan.run}`, without --yes.",
                )
            self.show(plan)
        elif not (self.confirm and self.confirm(plan)):
            raise Refusal("The plan was not confirmed.", f"{_NOTHING_SENT} To apply unattended, pass --yes.")


class _Application:
    def __init__(self, desk: Desk, run_id: int | None, include: Include | None, study: StudyOf) -> None:
        self._desk, self._include, self._study, settings = desk, include, study, load_amazon_settings()
        desk.tidy()
        with desk.workspace(write=False) as space:
            self._run, self._identity = run_to_apply(space, run_id), space.identity
            self._market: Marketplace = space.market
            known = connecting.account_meant(space.connection, space.stored.name, settings.profile_id)
            self._proposal = self._propose(space)
        assert known
        self._known, self.client = known, Client(settings, settings.region_for(self._market), desk.clock)

    def _propose(self, space: Workspace) -> Proposal:
        try:
            return propose(space, self._run, self._include, lambda: self._study(space, self._run))
        except Refusal as refusal:
            raise Refusal(
                refusal.cause, refusal.remedy.replace(NO_SHEET, _NOTHING_SENT), place=refusal.place
            ) from None

    def plan(self) -> ApplyPlan:
        client, proposal = self.client, self._proposal
        if self._known.profile_id:
            client.profile_id = self._known.profile_id
        else:
            profile = choose_profile(
                list_profiles(client), client.settings.profile_id, self._market, client.region
            )
            connecting.require_fit(client, profile, self._known)
            client.profile_id = profile.id
        self._sender = Sender(client, proposal.rows)
        self._sender.look()
        rows = self._sender.rows
        return ApplyPlan(
            **self._identity,
            run=self._run.id,
            kind=self._run.pins.kind,
            profile_id=client.profile_id,
            included=[] if self._run.pins.kind == "undo" else proposal.numbers,
            spend_before=proposal.spend_before,
            spend_after=proposal.spend_after,
            in_force=len(rows.filter(IS_LIVE)),
            rows=as_rows(rows.filter(outcome="queued"), self._market, "note"),
            left=as_rows(rows.filter(NOT_LIVE), self._market, "note"),
            cautions=proposal.cautions,
            digest=proposal.digest,
        )

    def carry_out(self, approver: str, attended: bool, progress: Callable[[str], None]) -> ApplyReport:
        desk, sender = self._desk, self._sender
        with desk.turn():
            apply, why = self._begin(approver, attended), "the apply was interrupted"
            if apply is None:
                return self._report(sender.rows, None)
            try:
                sender.send(lambda rows: self._record(apply, rows), progress)
            except Refusal as refusal:
                why = refusal.cause.rstrip(".") + (
                    f". {refusal.remedy.rstrip('.')}" if isinstance(refusal, AmazonError) else ""
                )
            finally:
                with desk.workspace(write=True) as space:
                    if self._holds(space, apply):
                        ledger.end(space, apply, desk.clock.now(), why)
                    done = ledger.standing(space, [apply])
        return self._report(done, approver)

    def _begin(self, approver: str, attended: bool) -> ads_api.Apply | None:
        """Check again, since approval takes time, and record every row that is not live yet."""
        desk, sender = self._desk, self._sender
        with desk.workspace(write=False) as space:
            proposal = self._propose(space)
        # Another apply may have had its turn meanwhile.
        pending = proposal.rows.filter(~IS_LIVE)
        if len(pending) and proposal.digest != self._proposal.digest:
            raise Refusal(
                f"Run {self._run.id} has changed since its plan was shown.",
                f"{_NOTHING_SENT} Apply it again.",
            )
        sender.take_in(proposal.rows)
        with desk.workspace(write=True) as space:
            # To hold every bid is advice too, and pacing remembers only the advice that was followed.
            if proposal.rows.is_empty() and not runs.last_export_of(space.connection, self._run.id):
                runs.add_export(space.connection, self._run.id, space.today, space.last_import(), [])
            if pending.is_empty():
                return None
            if others := ads_api.list_applies(space.connection, space.stored, unended=True):
                raise Busy(f"An apply by {others[0].holder}")
            apply = ads_api.Apply(
                run_id=self._run.id,
                day=space.today,
                after_import=space.last_import(),
                numbers=proposal.numbers,
                approver=approver,
                attended=attended,
                confirmed_goals=proposal.unconfirmed_goals if attended else [],
                holder=this_user(),
                created_at=desk.clock.now(),
            )
            apply = replace(apply, id=ads_api.add_apply(space.connection, apply))
            ads_api.add_writes(
                space.connection,
                apply.id,
                sender.rows.join(pending, on=KEY, how="semi", maintain_order="left"),
                apply.created_at,
            )
        return apply

    @staticmethod
    def _holds(space: Workspace, apply: ads_api.Apply) -> bool:
        return apply.id in [
            each.id for each in ads_api.list_applies(space.connection, space.stored, unended=True)
        ]

    def _record(self, apply: ads_api.Apply, rows: pl.DataFrame) -> None:
        with self._desk.workspace(write=True) as space:
            if not self._holds(space, apply):
                raise Refusal(
                    "Another command took this apply for dead, and ended it.", "Apply the run again."
                )
            ads_api.add_writes(space.connection, apply.id, rows, self._desk.clock.now())

    def _report(self, rows: pl.DataFrame, approver: str | None) -> ApplyReport:
        counts = {
            name: len(rows.filter(name == OUTCOME)) for name in ("applied", "skipped", "failed", "unknown")
        }
        return ApplyReport(
            **self._identity,
            **counts,
            run=self._run.id,
            in_force=len(self._proposal.rows) - sum(counts.values()),
            left=as_rows(rows.filter(~IS_LIVE), self._market, "note"),
            approver=approver,
        )


def plan(desk: Desk, run_id: int | None, include: Include | None, study: StudyOf) -> ApplyPlan:
    application = _Application(desk, run_id, include, study)
    with application.client:
        return application.plan()


def apply(
    desk: Desk,
    run_id: int | None,
    include: Include | None,
    study: StudyOf,
    approval: Approval,
    progress: Callable[[str], None],
) -> ApplyReport:
    progress("Checking that the run still holds")
    application = _Application(desk, run_id, include, study)
    with application.client:
        progress("Reading the live bids")
        # With nothing to send there is nothing to approve, and what was found is still recorded.
        if (planned := application.plan()).rows:
            approval.obtain(planned)
        attended = bool(planned.rows) and callable(approval.confirm)
        return application.carry_out((approval.approver or "").strip() or this_user(), attended, progress)
