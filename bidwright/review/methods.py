"""The API's methods for review."""

from datetime import date
from pathlib import Path

from bidwright import auditing
from bidwright.opened import File, OpenStore
from bidwright.output import write_file
from bidwright.review import costs, editing, goal_views, rows, views
from bidwright.review.overview import overview_of
from bidwright.review.studies import Study, study_of
from bidwright.workspace import Workspace
from intents.goals import GoalSet
from storage import runs
from storage.browsing import Showing
from storage.goals import goals_in_force
lazy from bidwright.planner_tools import PlannerTools
lazy from bidwright.review.client_report import client_report
lazy from bidwright.review.target_model import target_model


class ReviewMethods(OpenStore):
    def accounts(self) -> list[views.Overview]:
        """The overview of every account in the store."""
        return [self.for_account(name).overview() for name in self.account_names().values()]

    def overview(self) -> views.Overview:
        """The goals' status, the newest run, and what needs attention."""
        with self._workspace(write=False) as space:
            return overview_of(space)

    def goal_history(self) -> views.GoalHistory:
        """The goals in force, and what each of the last 30 revisions added and removed."""
        with self._workspace(write=False) as space:
            return goal_views.goal_history(space)

    def propose_goals(self, goals: GoalSet) -> views.GoalProposal:
        """The read-back, reach and forecast of goals that would replace those in force. Nothing is stored."""
        with self._workspace(write=False) as space:
            return PlannerTools(
                space, goals_in_force(space.connection, space.stored), self._settings.device
            ).proposal(goals)

    def trade_off(self) -> views.TradeOff:
        """The most sales at each level of spend within the limits on single bids, and today's point."""
        with self._workspace(write=False) as space:
            revision = goals_in_force(space.connection, space.stored).revision
            inputs = (space.last_import(), runs.last_export(space.connection), revision, space.today)
            return self._trade_offs.get(inputs, lambda: goal_views.trade_off(space, self._settings.device))

    def review(self, run: int | None = None) -> views.Review:
        """A run's report, with the counts and forecast of its sheet as it stands after edits."""
        with self._workspace(write=False) as space:
            return rows.review_of(space, space.find_run(run, "run"))

    def rows(
        self,
        run: int | None = None,
        *,
        showing: Showing = "changes",
        search: str = "",
        page: int = 1,
        size: int = 50,
    ) -> views.RowPage:
        """One page of a run's targets after review, the largest by money first."""
        with self._workspace(write=False) as space:
            return rows.page_of_rows(space, space.find_run(run, "run").id, showing, search, page, size)

    def edit(self, run: int, target_id: str, bid: str | float) -> views.Edited:
        """Put another bid in a run's sheet, if the filters pass it. The attempt is stored either way."""
        return self._edit(run, target_id, "bid", editing.read_bid(bid))

    def strike(self, run: int, target_id: str) -> views.Edited:
        """Take a target's change out of a run's sheet, if the filters allow today's bid to stay."""
        return self._edit(run, target_id, "strike", None)

    def restore(self, run: int, target_id: str) -> views.Edited:
        """Put the run's own decision back, if the filters still pass it beside the other edits."""
        return self._edit(run, target_id, "restore", None)

    def target(self, target_id: str, run: int | None = None) -> views.TargetRecord:
        """`explain`, with the target's row after review and what recent runs decided for it."""
        with self._workspace(write=False) as space:
            why = auditing.explain(space, target_id, run)
            target_id = why.change.target_id
            return views.TargetRecord(
                **vars(why),
                row=rows.row_of(space, why.run, target_id),
                past=rows.past_decisions(space, target_id),
            )

    def target_model(self, target_id: str, run: int | None = None) -> views.TargetModel:
        """A target's history, landscape, anchor and policy as a run saw them, and AdLabs' formula's bid."""
        with self._workspace(write=False) as space:
            stored = space.find_run(run, "run")
            spend, sales = (stored.report["forecast"][name]["mid"] for name in ("spend", "sales"))
            return target_model(
                space, stored.id, self._study(space, stored), target_id.strip(), sales and spend / sales
            )

    def audit_summary(
        self, run: int | None = None, *, since: date | None = None, until: date | None = None
    ) -> views.AuditSummary:
        """What each goal rejected and held back and what that cost, and the edits, in the runs of `audit`."""
        with self._workspace(write=False) as space:
            return costs.audit_summary(space, auditing.runs_covered(space, run, since, until))

    def verdicts(
        self,
        run: int,
        *,
        outcome: str | None = None,
        filter: str | None = None,
        goal_number: int | None = None,
        search: str = "",
        page: int = 1,
        size: int = 50,
    ) -> views.VerdictPage:
        """One page of a run's or check's verdicts, the largest by money first. Goal 0 is no goal."""
        equal: dict[str, object] = {
            name: value for name, value in [("outcome", outcome), ("filter", filter)] if value
        }
        equal |= {} if goal_number is None else {"goal_number": goal_number or None}
        with self._workspace(write=False) as space:
            return costs.page_of_verdicts(space, space.find_run(run).id, equal, search, page, size)

    def report(self, run: int | None = None, *, out: File | None = None) -> views.ClientReport:
        """One self-contained HTML page for a client: what changed, why, and how the last forecast fared."""
        with self._workspace(write=False) as space:
            stored = space.find_run(run, "run")
            html = client_report(space, stored)
        if out:
            write_file(Path(out), html.encode(), not_over=self._database.files)
        return views.ClientReport(**space.identity, run=stored.id, file=str(out) if out else None, html=html)

    def _study(self, space: Workspace, run: runs.StoredRun) -> Study:
        return self._studies.get(run.id, lambda: study_of(space, run, self._settings.device))

    def _edit(self, run: int, target_id: str, action: views.Action, bid: int | None) -> views.Edited:
        # Setting the run up is slow, so the store is locked only to judge the edit and write it.
        with self._workspace(write=False) as space:
            stored = space.find_run(run, "run")
            editing.require_open(space, stored)
            study = self._study(space, stored)
        with self._workspace(write=True) as space:
            return editing.edit_row(space, stored, study, target_id.strip(), action, bid)
