"""The Python API. Each method here is one transaction: it does all its work or, with a `Refusal`, none."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from datetime import date
from functools import cache
from importlib import import_module
from pathlib import Path
from threading import Thread

from pydantic import ValidationError

from ad_account.errors import Refusal
from ad_account.limits import LARGEST_GOALS_FILE
from bidwright import auditing, exporting, importing, results
from bidwright.ads_api.desk import Busy
from bidwright.ads_api.methods import AmazonMethods
from bidwright.ads_api.views import AuditWithWrites
from bidwright.amazon.files import decode, read_bytes
from bidwright.amazon.upload_sheet import read_updates
from bidwright.batch.methods import BatchMethods
from bidwright.follow_up.methods import FollowUpMethods
from bidwright.follow_up.views import Undo
from bidwright.goal_setting import Confirm, read_back_goals
from bidwright.opened import File
from bidwright.output import write_file
from bidwright.reasons import changes_by_money
from bidwright.review.rows import changed_decisions
from bidwright.starter_goals import starter_goals
from bidwright.suggestions import choosing
from bidwright.suggestions.choosing import Include
from bidwright.training.methods import TrainingMethods
from bidwright.workspace import Workspace
from intents.goals import NO_GOALS, Efficiency, GoalSet, GoalsInForce
from intents.goals_file import describe_problem, parse_goals
from intents.plan import STALE_AFTER_DAYS, Plan, make_plan
from storage import ads_api, runs
from storage.conversations import load_turns
from storage.edits import totals_after_edits
from storage.goals import add_goals, goals_in_force
lazy from bidwright import running
lazy from bidwright.chatting import Chat
lazy from bidwright.simulation import simulating
lazy from bidwright.simulation.chart import require_picture, write_chart
lazy from controller.front import Controller

Progress = Callable[[str], None]


class Bidwright(AmazonMethods, BatchMethods, FollowUpMethods, TrainingMethods):
    """One account in one store. Arguments left out come from the environment, as for the command line.

    Methods that need the controller import it when called, since loading torch takes about a second.
    """

    def import_files(
        self,
        *files: File,
        marketplace: str | None = None,
        period: str | None = None,
        progress: Progress = lambda _: None,
    ) -> results.ImportReport:
        """Recognise each file by its content and store it. A repeat changes nothing."""
        progress("Reading the files")
        recognised = importing.recognise_all([Path(file) for file in files], self._settings.aliases)
        progress("Checking and storing their rows")
        with self._workspace(write=True, marketplace=marketplace, files=recognised) as space:
            imported = importing.import_files(space, recognised, importing.parse_period(period))
            return results.ImportReport(
                **space.identity, files=imported, follow_up=importing.news_in(space, imported)
            )

    def goals(self) -> results.GoalsReport:
        """The goals in force, read back in words."""
        if not self.account_names():
            return results.GoalsReport()
        with self._workspace(write=False) as space:
            goals = goals_in_force(space.connection, space.stored)
            if goals is NO_GOALS:
                return results.GoalsReport(**space.identity)
            plan = make_plan(space.account(goals), goals, space.today)
            return read_back_goals(space, plan, goals, goals, self._controller_for(plan))

    def set_goals(
        self,
        goals: File | GoalSet,
        *,
        marketplace: str | None = None,
        confirm: Confirm | None = None,
        replacing: int | None = None,
    ) -> results.GoalsReport:
        """Replace the goals in force. `confirm` is asked first if a new goal comes with a caution.

        With `replacing`, they are refused unless that revision is still the one in force.
        """
        with self._workspace(write=True, marketplace=marketplace) as space:
            if replacing not in (None, goals_in_force(space.connection, space.stored).revision or 0):
                raise Refusal(
                    "The goals have changed since this was proposed.",
                    "Nothing was changed. Propose it again.",
                )
            return self._adopt(space, goals, None, confirm)[0]

    def starter_goals(self, out: File | None = None) -> results.StarterGoals:
        """A goals file for this account to start from. An existing `out` is never overwritten."""
        with self._workspace(write=False) as space:
            text = starter_goals(make_plan(space.account(NO_GOALS), NO_GOALS, space.today))
        if out:
            if Path(out).exists():
                raise Refusal(
                    "This file already exists.", "Give another name, or remove it first.", place=str(out)
                )
            write_file(Path(out), text.encode())
        return results.StarterGoals(**space.identity, file=str(out) if out else None, text=text)

    def chat(self, *, confirmed: bool = False) -> Chat:
        """Start a conversation. With `confirmed`, each proposal takes effect without a yes."""
        with self._workspace(write=False) as space:
            space.require_data_before_today(space.account(NO_GOALS))
        return self._chat(confirmed)

    def chat_history(self) -> results.ChatHistory:
        """Every stored turn, with the model that read it and that model's raw output."""
        with self._workspace(write=False) as space:
            turns = load_turns(space.connection, space.stored)
            return results.ChatHistory.model_validate({**space.identity, "turns": turns})

    def run(
        self,
        *files: File,
        goals: File | GoalSet | None = None,
        goal: str | None = None,
        max_acos: str | float | None = None,
        out: File | None = None,
        include: Include = (),
        marketplace: str | None = None,
        period: str | None = None,
        confirm: Confirm | None = None,
        confirm_goal: Callable[[str], bool] | bool = False,
        progress: Progress = lambda _: None,
    ) -> results.RunReport:
        """Import, decide, filter and store, and with `out` write the upload sheet.

        A `goal` in words needs `confirm_goal`: a function that is shown its read-back, or True.
        `include` names the suggestions that go into the sheet too.
        """
        if (include := choosing.names_in(include)) and not out:
            raise Refusal(
                "Suggestions are included in an upload sheet, and none was asked for.", "Add --out."
            )
        paths = [Path(file) for file in files]
        # Loading torch takes one core a second or more, and reading the account leaves that core idle.
        Thread(target=import_module, args=["torch"]).start()
        with suppress(Busy):
            self._desk().tidy()
        recognised = importing.recognise_all(paths, self._settings.aliases)
        chat = None if goal is None else self._chat(confirm_goal is True)
        heard = chat.hear(goal or "") if chat else None
        with self._claim(), ExitStack() as stack:
            # Entered first, so that the sheet appears only once the run is committed.
            upload = stack.enter_context(exporting.upload_file(Path(out), paths)) if out else None
            space = stack.enter_context(
                self._workspace(write=True, marketplace=marketplace, files=recognised)
            )
            imported = importing.import_files(space, recognised, importing.parse_period(period))
            before = goals_in_force(space.connection, space.stored)
            progress("Setting the goals against the account")
            stated, in_force, plan, controller = self._adopt(space, goals, max_acos, confirm)
            if chat:
                chat.adopt(space, goal or "", heard, confirm_goal if callable(confirm_goal) else None)
                _, in_force, plan, controller = self._adopt(space, None, None, None)
                stated = read_back_goals(space, plan, in_force, before, controller)
            space.require_data_before_today(plan.account)
            if upload:
                exporting.require_fresh_data(space, plan.account)
            if plan.data_age > STALE_AFTER_DAYS:
                plan = make_plan(plan.account, in_force, plan.account.data_end)
                controller = self._controller_for(plan)
            new_goals = [each for each in stated.read_back if each.new]
            context = {
                "files": imported,
                "new_goals": new_goals,
                "removed_goals": stated.removed,
                "upload": str(out) if out else None,
            }
            progress("Learning what each bid would bring")
            believing = controller()
            progress("Choosing, filtering and storing bids")
            report = running.run(space, plan, in_force, believing, context)
            if upload:
                exporting.export(space, report.run, upload, choosing.numbers_of(space, report.run, include))
            offered = [each for each in choosing.listed_suggestions(space, [report.run]) if each.number]
        return report.model_copy(update={"suggestions": offered})

    def check(self, sheet: File, *, marketplace: str | None = None) -> results.CheckReport:
        """Put the rows of anyone's upload sheet through the filters, and store the verdicts."""
        path, vocabulary = Path(sheet), importing.vocabulary_with(self._settings.aliases)
        with self._workspace(write=True, marketplace=marketplace) as space:
            with importing.reading(path):
                updates, notes = read_updates(path, space.market, vocabulary)
            goals = goals_in_force(space.connection, space.stored)
            plan = make_plan(space.account(goals), goals, space.today)
            space.require_data_before_today(plan.account)
            return running.check(space, plan, goals, updates, path.name, notes, self._settings.device)

    def audit(
        self,
        run: int | None = None,
        *,
        goal: str | None = None,
        filter: str | None = None,
        target: str | None = None,
        since: date | None = None,
        until: date | None = None,
        csv: File | None = None,
        rows: bool = True,
    ) -> AuditWithWrites:
        """Verdicts, edits and writes to Amazon: of one run, of those between two dates, or of the latest.

        Without `rows` or `csv`, verdicts come only as `causes`, which is quicker.
        """
        if run is None and not csv and not self.account_names():
            return AuditWithWrites()
        with self._workspace(write=False) as space:
            found = auditing.audit(space, run, goal, filter, target, since, until, rows=rows or bool(csv))
        if csv:
            self._write_csv(csv, results.Verdict, auditing.every_row(found))
        return found

    def changes(self, run: int | None = None, *, csv: File | None = None) -> results.ChangeList:
        """A run's changes to targets after review, the largest by money first, each with its reason."""
        with self._workspace(write=False) as space:
            run_id = space.find_run(run, "run").id
            changes = changes_by_money(changed_decisions(space, run_id), space.market)
        self._write_csv(csv, results.Change, changes)
        return results.ChangeList(**space.identity, run=run_id, changes=changes)

    def suggestions(self, run: int | None = None, *, csv: File | None = None) -> results.SuggestionList:
        """A run's suggestions, those that the filters stopped too."""
        with self._workspace(write=False) as space:
            run_id = space.find_run(run, "run").id
            listed = choosing.listed_suggestions(space, [run_id])
        self._write_csv(csv, results.Suggestion, listed)
        return results.SuggestionList(**space.identity, run=run_id, suggestions=listed)

    def explain(self, target_id: str, run: int | None = None) -> results.Explanation:
        """Why a target got its bid: the evidence, the governing goal and the limit that bound."""
        with self._workspace(write=False) as space:
            return auditing.explain(space, target_id, run)

    def runs(self) -> results.RunList:
        """Every run, check and undo, newest first, each as its edits leave it."""
        if not self.account_names():
            return results.RunList()
        with self._workspace(write=False) as space:
            stored = runs.find_runs(space.connection, space.stored)
            applied = ads_api.runs_with(space.connection, space.stored, "applied", "in_force")
            summaries = [
                results.RunSummary(
                    **run.report | totals_after_edits(space.connection, run.id),
                    kind=run.pins.kind,
                    exported=run.exported,
                    applied=run.id in applied,
                )
                for run in stored
            ]
        return results.RunList(**space.identity, runs=summaries)

    def replay(self, run: int) -> results.Replay:
        """Compute a run or check again from its pinned inputs, and compare the result with the stored one."""
        with self._workspace(write=False) as space:
            stored = space.find_run(run)
            return running.replay(space, stored, self._settings.device)

    def export(self, run: int, out: File, *, include: Include = ()) -> results.Export:
        """Write a run's upload sheet, with its edits and any suggestions, unless goals or bids have
        changed.
        """
        with (
            self._claim(),
            exporting.upload_file(Path(out), []) as upload,
            self._workspace(write=True) as space,
        ):
            stored, goals = space.find_run(run, "run"), goals_in_force(space.connection, space.stored)
            plan = make_plan(space.account(goals), goals, space.today)
            exporting.require_fresh_data(space, plan.account)
            exporting.require_current(space, stored, plan)
            if numbers := choosing.numbers_of(space, run, include):
                exporting.require_suggestions_hold(space, stored, numbers, lambda: self._study(space, stored))
            changed = exporting.export(space, run, upload, numbers)
            return results.Export(
                **space.identity, run=run, changed=changed, included=numbers, upload=str(out)
            )

    def undo(self, run: int, out: File) -> Undo:
        """Write the sheet that reverses a run, and store it as a run of its own, which `apply` can send."""
        self._desk().tidy()
        return super().undo(run, out)

    def simulate(
        self,
        *bidders: str,
        market: str = "gentle",
        goal: str = "acos",
        limit: str | float | None = None,
        targets: int = 1500,
        weeks: int = 10,
        seeds: int = 5,
        seed: int = 0,
        chart: File | None = None,
        progress: Callable[[int, int], None] = lambda *_: None,
    ) -> results.Simulation:
        """Closed-loop trials in a preset market, or with `market="account"` in one fitted to this account."""
        plan, name = None, None
        if chart:
            require_picture(Path(chart))
        if market == simulating.OWN_ACCOUNT:
            with self._workspace(write=False) as space:
                account, name = space.account(NO_GOALS), space.stored.name
            plan = make_plan(account, NO_GOALS, min(space.today, account.data_end))
        sizes = {"targets": targets, "weeks": weeks, "seeds": seeds, "seed": seed}
        result = simulating.simulate(
            plan, market, goal, limit, bidders, sizes, self._settings.device, progress
        )
        if chart:
            write_chart(result, Path(chart))
        return result.model_copy(update={"account": name, "chart": str(chart) if chart else None})

    def _chat(self, confirmed: bool) -> Chat:
        return Chat(self._workspace, self._model(), self._settings.device, confirmed=confirmed)

    def _controller_for(self, plan: Plan) -> Callable[[], Controller]:
        @cache
        def controller() -> Controller:
            return Controller(plan, self._settings.device)

        return controller

    def _adopt(
        self,
        space: Workspace,
        goals: File | GoalSet | None,
        max_acos: str | float | None,
        confirm: Confirm | None,
    ) -> tuple[results.GoalsReport, GoalsInForce, Plan, Callable[[], Controller]]:
        """Put any new goals in force, and set whichever are then in force against the account."""
        before = goals_in_force(space.connection, space.stored)
        path = None if goals is None or isinstance(goals, GoalSet) else Path(goals)
        stated = goals if isinstance(goals, GoalSet) else before.stated
        if path:
            with importing.reading(path):
                stated = parse_goals(decode(read_bytes(path, LARGEST_GOALS_FILE)))
        if max_acos is not None:
            stated = stated.adding(_acos_goal(max_acos))
        in_force = before if stated == before.stated else before.replaced_by(stated, space.today)
        plan = make_plan(space.account(in_force), in_force, space.today)
        controller = self._controller_for(plan)
        with importing.reading(path):
            report = read_back_goals(space, plan, in_force, before, controller)
        if confirm and any(goal.cautions for goal in report.read_back) and not confirm(report):
            raise Refusal("The goals were not confirmed.", "Nothing was changed.")
        return (
            report,
            in_force if in_force is before else add_goals(space.connection, space.stored, in_force),
            plan,
            controller,
        )

    def _write_csv(
        self, path: File | None, kind: type[results.Result], rows: Sequence[results.Result]
    ) -> None:
        if path:
            write_file(Path(path), auditing.as_csv(kind, rows), not_over=self._database.files)


def _acos_goal(max_acos: str | float) -> Efficiency:
    try:
        return Efficiency.model_validate({"max_acos": max_acos, "said": f"--max-acos {max_acos}"})
    except ValidationError as invalid:
        raise describe_problem(invalid.errors()[0]).at("--max-acos") from invalid
