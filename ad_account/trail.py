"""Which bid was in force on which day, from the bulk sheets and our own exports."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from ad_account.columns import Floats, Integers, Mask, aligned, ordinals
from ad_account.records import BulkSheet

# How far a day's bid can be trusted when learning how traffic answers to bids.
CERTAIN, BEFORE_FIRST_SHEET, DOUBTFUL = 1.0, 0.5, 0.05


@dataclass(frozen=True)
class BidTrail:
    """Two-axis arrays are (target, sheet), in download order. Days are ordinals, and 0 means none.

    Where a sheet leaves a target out, it keeps the bid and state last seen.
    """

    seen_on: Integers
    listed: Mask
    bids: Integers
    enabled: Mask
    exported_on: Integers  # the day of our export that set the bid this sheet shows
    pending_since: Integers  # (target,) an export that no sheet has yet confirmed or denied
    not_applied: Integers  # (target,) the exported bid that the newest sheet should show but does not

    def sheet_before(self, day: date) -> int:
        """The last sheet downloaded by `day`, or -1."""
        return int(np.searchsorted(self.seen_on, day.toordinal(), side="right")) - 1

    def last_known_bid(self, day: date) -> Integers:
        """The bid on `day`, with a change of unknown date counted from when it was first seen."""
        earlier, later = self._around(day)
        exported = self.exported_on[:, later]
        return np.where(
            (exported > 0) & (exported <= day.toordinal()), self.bids[:, later], self.bids[:, earlier]
        )

    def in_force(self, day: date) -> tuple[Floats, Floats]:
        """The likely bid on `day`, and how certain it is."""
        earlier, later = self._around(day)
        undated = (self.bids[:, earlier] != self.bids[:, later]) & (self.exported_on[:, later] == 0)
        midway = np.sqrt(self.bids[:, earlier] * self.bids[:, later].astype(float))
        pending = (self.pending_since > 0) & (self.pending_since <= day.toordinal())
        first_seen = self.seen_on[self.listed.argmax(axis=1)]
        certainty = np.where(day.toordinal() < first_seen, BEFORE_FIRST_SHEET, CERTAIN)
        return np.where(undated, midway, self.last_known_bid(day)), np.where(
            undated | pending, DOUBTFUL, certainty
        )

    def enabled_share(self, day: date) -> Floats:
        """1 if the target was enabled on `day`, 0 if not, and a half where the sheets cannot tell."""
        earlier, later = self._around(day)
        if self.sheet_before(day) < 0:
            return np.where(self.enabled[:, 0], 1.0, 0.5)
        return np.asarray(self.enabled[:, [earlier, later]].mean(axis=1))

    def last_change(self) -> tuple[Integers, Mask]:
        """The earliest day the present bid can date from (0 if it never changed), and if we set it."""
        day, ours = np.zeros(len(self.bids), np.int64), np.zeros(len(self.bids), np.bool_)
        for sheet in range(1, len(self.seen_on)):
            changed, exported = self.bids[:, sheet] != self.bids[:, sheet - 1], self.exported_on[:, sheet]
            day = np.where(changed, np.where(exported > 0, exported, self.seen_on[sheet - 1]), day)
            ours = np.where(changed, exported > 0, ours)
        return day, ours

    def bid_before_change(self) -> Integers:
        """The bid that the present one replaced, or the present one if it never changed."""
        before = self.bids[:, -1]
        for earlier in self.bids.T:
            before = np.where(earlier != self.bids[:, -1], earlier, before)
        return before

    @property
    def previous_bid(self) -> Integers:
        return self.bids[:, max(len(self.seen_on) - 2, 0)]

    @property
    def edited_by_hand(self) -> Mask:
        """Changed between the last two sheets, and not to a bid of ours."""
        edited: Mask = (self.bids[:, -1] != self.previous_bid) & (self.exported_on[:, -1] == 0)
        return edited

    def run_of_falls(self) -> tuple[Integers, Integers]:
        """How many times in a row each bid has fallen, and the bid it fell from."""
        falls, peak = np.zeros(len(self.bids), np.int64), self.bids[:, 0]
        for earlier, later in zip(self.bids.T[:-1], self.bids.T[1:], strict=True):
            falls = np.where(later > earlier, 0, falls + (later < earlier))
            peak = np.where(later > earlier, later, peak)
        return falls, peak

    def _around(self, day: date) -> tuple[int, int]:
        earlier = self.sheet_before(day)
        return max(earlier, 0), min(earlier + 1, len(self.seen_on) - 1)


def trace_bids(sheets: Sequence[BulkSheet], targets: pl.DataFrame, exports: pl.DataFrame) -> BidTrail:
    shape = (len(targets), len(sheets))
    bids, exported_on = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
    enabled = np.zeros(shape, np.bool_)
    for index, sheet in enumerate(sheets):
        with_parent = sheet.targets.join(
            sheet.campaigns.select("campaign_id", "campaign_state"), on="campaign_id"
        )
        on = pl.all_horizontal(pl.col("state", "ad_group_state", "campaign_state") == "enabled")
        seen = aligned(targets, with_parent.select("target_id", "bid", on=on))
        bids[:, index], enabled[:, index] = seen["bid"].fill_null(0), seen["on"].fill_null(False)
    listed = bids > 0
    last_listed = np.maximum.accumulate(np.where(listed, np.arange(len(sheets)), 0), axis=1)
    source = np.maximum(last_listed, listed.argmax(axis=1)[:, None])
    bids, enabled = np.take_along_axis(bids, source, 1), np.take_along_axis(enabled, source, 1)

    sent = (
        exports.filter(pl.col("entity") == "target", pl.col("bid").is_not_null())
        .join(targets.select(id="target_id").with_row_index("row"), on="id")
        .sort("day", "after_import", maintain_order=True)
    )
    rows, sent_bids, after = (sent[name].to_numpy() for name in ("row", "bid", "after_import"))
    days = ordinals(sent["day"])
    not_applied = np.zeros(len(targets), np.int64)
    for index in range(1, len(sheets)):
        earlier, sheet = sheets[index - 1], sheets[index]
        between = (after < sheet.sequence) & (days >= (earlier.seen_on - timedelta(1)).toordinal())
        changed = bids[rows, index] != bids[rows, index - 1]
        applied = between & changed & (sent_bids == bids[rows, index])
        exported_on[rows[applied], index] = days[applied]
        if sheet is sheets[-1]:
            missed = between & (after >= earlier.sequence) & ~changed & (sent_bids != bids[rows, index])
            # An export that a later one took back was not missed.
            newest = np.full(len(targets), -1)
            np.maximum.at(newest, rows[between], np.flatnonzero(between))
            missed &= listed[rows, index] & (newest[rows] == np.arange(len(rows)))
            not_applied[rows[missed]] = sent_bids[missed]
    pending_since = np.zeros(len(targets), np.int64)
    pending = (after >= sheets[-1].sequence) & (sent_bids != bids[rows, -1])
    pending_since[rows[pending][::-1]] = days[pending][::-1]
    seen_on = np.maximum.accumulate([sheet.seen_on.toordinal() for sheet in sheets])
    return BidTrail(seen_on, listed, bids, enabled, exported_on, pending_since, not_applied)
