"""The API's methods for follow-up."""

from pathlib import Path

from bidwright import exporting
from bidwright.follow_up import amending, outcomes, views
from bidwright.importing import parse_days
from bidwright.opened import File, OpenStore
from intents.plan import make_plan
from storage.goals import goals_in_force
lazy from bidwright.follow_up.undoing import undo


class FollowUpMethods(OpenStore):
    def follow_up(self, run: int | None = None) -> views.FollowUp:
        """What became of each row of a run's sheet, or of the last one, and how the forecasts fared."""
        with self._workspace(write=False) as space:
            return outcomes.follow_up(space, run)

    def undo(self, run: int, out: File) -> views.Undo:
        """Write the sheet that reverses what a run exported, and store it as a run of its own."""
        with (
            self._claim(),
            exporting.upload_file(Path(out), []) as upload,
            self._workspace(write=True) as space,
        ):
            stored, goals = space.find_run(run), goals_in_force(space.connection, space.stored)
            plan = make_plan(space.account(goals), goals, space.today)
            exporting.require_fresh_data(space, plan.account)
            return undo(space, stored, plan, goals, self._settings.device, upload, str(out))

    def imports(self) -> views.ImportList:
        """Every file imported, newest first, and the days left out of the history."""
        if not self.account_names():
            return views.ImportList()
        with self._workspace(write=False) as space:
            return amending.list_imports(space)

    def withdraw(self, number: int) -> views.ImportList:
        """Stop reading an import, such as one that was given the wrong period. Past runs still replay."""
        with self._workspace(write=True) as space:
            return amending.withdraw(space, number)

    def leave_out(self, days: str, *, restore: bool = False) -> views.ImportList:
        """Learn nothing from a day or a period like 2026-11-27:2026-11-30, or with `restore` do so again."""
        with self._workspace(write=True) as space:
            return amending.leave_out(space, parse_days(days), restore=restore)
