"""Each result of the API as a screen."""

from collections.abc import Sequence
from functools import singledispatch

from ad_account.marketplaces import MARKETPLACES, Marketplace
from ad_account.wording import count, listing, percent
from bidwright import results
from bidwright.cli.console import Screen, styled

_STATUS_COLOURS = {"met": "green", "approaching": "yellow", "unreachable": "red"}
_OUTCOMES = {
    "rejected": ("rejected", "red"),
    "corrected": ("corrected", "yellow"),
    "held_back": ("held back", "cyan"),
}
_CHANGES_ON_RUN_SCREEN, _CAUSES_ON_RUN_SCREEN, _MOST_LISTED = 5, 4, 200


def show(result: results.AccountResult, *, stderr: bool = False) -> None:
    _draw(result, Screen(stderr=stderr), MARKETPLACES[result.marketplace])


@singledispatch
def _draw(result: results.Result, screen: Screen, market: Marketplace) -> None:
    raise TypeError(f"no screen for {type(result).__name__}")


@_draw.register
def _imported(report: results.ImportReport, screen: Screen, market: Marketplace) -> None:
    for file in report.files:
        _file(file, screen, market)
        for note in file.notes:
            screen.line(styled(note, "yellow"), indent=2)


def _file(file: results.ImportedFile, screen: Screen, market: Marketplace) -> None:
    facts = count(file.rows, "product")
    if file.clicks is not None:
        facts = (
            f"{file.start} to {file.end}, {count(file.clicks, 'click')}, "
            f"{market.money(file.spend or 0)} spend, "
            f"{market.money(file.sales or 0)} sales, {count(file.orders or 0, 'order')}"
        )
    screen.line(
        "Imported " if file.new else "Already had ",
        styled(file.file, "bold"),
        f": {file.kind.replace('_', ' ')}, {facts}.",
    )


@_draw.register
def _goals(report: results.GoalsReport, screen: Screen, market: Marketplace) -> None:
    if not report.read_back:
        screen.line("No goals are in force. `bidwright goals init` writes a starter file.")
    for goal in report.read_back:
        screen.line(
            styled(f"{goal.number}. {goal.sentence}", "bold"), "" if goal.active else " (not active today)"
        )
        said = f"You said “{goal.said}”. " if goal.said else ""
        reach = (
            f"Reaches {count(goal.targets, 'target')}, spending "
            f"{market.money(goal.spend)} a day. Set on {goal.set_on}."
        )
        screen.line(styled(said + reach, "dim"), indent=3)
        for remark, style in [
            *((remark, "") for remark in goal.remarks),
            *((caution, "yellow") for caution in goal.cautions),
        ]:
            screen.line(styled(remark, style), indent=3)
    if report.brand_terms:
        screen.line(f"Brand terms: {', '.join(report.brand_terms)}")
    _removals(report.removed, screen)


def _removals(sentences: Sequence[str], screen: Screen) -> None:
    for sentence in sentences:
        screen.line(styled("Removed goal: ", "yellow"), sentence)


@_draw.register
def _starter(starter: results.StarterGoals, screen: Screen, _: Marketplace) -> None:
    screen.line(f"Wrote {starter.file}. Edit it, then run `bidwright goals set {starter.file}`.")


@_draw.register
def _run(report: results.RunReport, screen: Screen, market: Marketplace) -> None:
    for file in report.files:
        _file(file, screen, market)
    _removals(report.removed_goals, screen)
    title = (
        f"PREVIEW, not for upload: run {report.run} as of {report.today}"
        if report.preview
        else f"Run {report.run} on {report.today}"
    )
    screen.heading(
        title,
        f"account {report.account} ({market.code}), "
        f"{count(report.targets, 'running target')}, data {report.data_start} to "
        f"{report.data_end}",
    )

    if report.goals:
        screen.heading("Goals")
    for goal in report.goals:
        screen.line(
            f"{goal.number}. ",
            styled(goal.status, f"bold {_STATUS_COLOURS[goal.status]}"),
            f"  {goal.sentence} ",
            styled(goal.detail, "dim"),
            indent=2,
        )
    _forecasts(report.current, report.forecast, "with these bids", screen, market)

    if report.largest_changes:
        shown = report.largest_changes[:_CHANGES_ON_RUN_SCREEN]
        screen.heading(
            "Largest changes", f"{len(shown)} of {report.changed:,}; `bidwright changes` lists all"
        )
        _change_rows(shown, screen, market)
    if report.causes:
        screen.heading(
            "Rejected or held back",
            f"{report.rejected:,} rejected, {report.held_back:,} held back; `bidwright audit` has each",
        )
        for cause in report.causes[:_CAUSES_ON_RUN_SCREEN]:
            _cause(cause, screen, market)
    about_goals = [
        f"Goal {goal.number}: {note}" for goal in report.new_goals for note in (*goal.cautions, *goal.remarks)
    ]
    about_files = [note for file in report.files if file.kind != "bulk_sheet" for note in file.notes]
    _warnings(
        [*(note for note in about_goals if note not in report.warnings), *report.warnings, *about_files],
        screen,
    )

    screen.line()
    kinds = [
        (report.raised, "raised"),
        (report.cut, "cut"),
        (report.paused, "paused"),
        (report.resumed, "resumed"),
    ]
    summary = (
        f"{count(report.changed, 'change')}: "
        f"{listing(f'{number:,} {kind}' for number, kind in kinds if number)}."
    )
    if not report.changed:
        screen.line(
            "Nothing to change."
            + (
                f" {report.upload} holds just the header; there is no need to upload it."
                if report.upload
                else ""
            )
        )
    elif report.upload:
        screen.line(f"{summary} Wrote ", styled(report.upload, "bold"), ", to upload under Bulk operations.")
    else:
        screen.line(
            summary + ("" if report.preview else f" `bidwright export {report.run}` writes the upload sheet.")
        )


def _warnings(warnings: Sequence[str], screen: Screen) -> None:
    if warnings:
        screen.heading("Worth knowing")
    for warning in warnings:
        screen.line(styled("! ", "yellow"), warning, indent=2)


def _forecasts(
    current: results.Forecast, forecast: results.Forecast, label: str, screen: Screen, market: Marketplace
) -> None:
    def row(name: str, now: results.Range, then: results.Range) -> list[str]:
        return [
            name,
            market.money(now.mid),
            market.money(then.mid),
            f"{market.money(then.low)} to {market.money(then.high)}",
        ]

    acos = [
        percent(each.spend.mid / each.sales.mid) if each.sales.mid else "-" for each in (current, forecast)
    ]
    screen.heading("Forecast", "a day, over the next 7 days")
    rows = [
        row("Spend", current.spend, forecast.spend),
        row("Sales", current.sales, forecast.sales),
        ["ACOS", *acos, ""],
    ]
    screen.table(["", ">today's bids", f">{label}", "=80% range"], rows)


def _move(change: results.Change, market: Marketplace) -> str:
    bids = market.money(change.old_bid) + (
        "" if change.bid == change.old_bid else f" → {market.money(change.bid)}"
    )
    return f"{bids}, {change.new_state}" if change.new_state else bids


def _change_rows(changes: Sequence[results.Change], screen: Screen, market: Marketplace) -> None:
    for change in changes:
        effect = (
            f"spend {market.money(change.spend, signed=True)}, sales "
            f"{market.money(change.sales, signed=True)} a day"
        )
        screen.line(
            styled(_move(change, market), "bold"),
            f"  {change.target}  ",
            styled(f"{change.campaign}, {change.target_id}", "dim"),
            indent=2,
        )
        screen.line(
            f"{change.reason[:1].upper()}{change.reason[1:]}. ", styled(f"({effect})", "dim"), indent=4
        )


@_draw.register
def _changes(listed: results.ChangeList, screen: Screen, market: Marketplace) -> None:
    screen.line(
        styled(
            f"Run {listed.run}: {count(len(listed.changes), 'target')} changed, the largest by money first",
            "bold",
        )
    )
    _change_rows(listed.changes[:_MOST_LISTED], screen, market)
    if len(listed.changes) > _MOST_LISTED:
        screen.line(f"... and {len(listed.changes) - _MOST_LISTED:,} more. --csv FILE writes them all.")


def _cause(cause: results.Cause, screen: Screen, market: Marketplace) -> None:
    outcome, colour = _OUTCOMES[cause.outcome]
    why = f"goal {cause.goal_number}, “{cause.said or cause.goal}”" if cause.goal else cause.detail
    effect = (
        f"otherwise spend {market.money(cause.spend, signed=True)}, sales "
        f"{market.money(cause.sales, signed=True)} a day"
    )
    priced = cause.outcome != "corrected" and (round(cause.spend, 2) or round(cause.sales, 2))
    screen.line(
        styled(f"{cause.count:,} {outcome}", f"bold {colour}"),
        f" by {cause.filter}: {why} ",
        styled(f"({effect})" if priced else "", "dim"),
        indent=2,
    )


def _causes(causes: Sequence[results.Cause], screen: Screen, market: Marketplace) -> None:
    for cause in causes:
        screen.line()
        _cause(cause, screen, market)
        for verdict in cause.largest:
            proposed = "" if verdict.proposed is None else f"{market.money(verdict.proposed)}"
            stands = (
                ""
                if verdict.written is None or not proposed
                else f" (stands at {market.money(verdict.written)})"
            )
            limit = (
                f", limit {market.money(verdict.limit)}"
                if verdict.limit is not None
                and cause.outcome == "rejected"
                and cause.filter in _SINGLE_BID_LIMITS
                else ""
            )
            name = verdict.target or ""
            screen.line(
                f"{proposed}{limit}{stands}  {name}  ".lstrip(),
                styled(", ".join(filter(None, [verdict.campaign, verdict.target_id])), "dim"),
                indent=4,
            )
        if cause.count > len(cause.largest):
            screen.line(styled(f"... and {cause.count - len(cause.largest):,} more", "dim"), indent=4)


_SINGLE_BID_LIMITS = (
    "marketplace_bid",
    "campaign_budget",
    "bid_limits",
    "step_limit",
    "stock_guard",
    "protect",
)


@_draw.register
def _audit(audit: results.Audit, screen: Screen, market: Marketplace) -> None:
    runs = listing(map(str, sorted(audit.runs))) or "none"
    totals = (
        f"{count(len(audit.rejections), 'rejection')}, "
        f"{count(len(audit.corrections), 'correction')}, {len(audit.held_back):,} held back"
    )
    screen.line(styled(f"Audit of run {runs}", "bold"), f": {totals}.")
    _causes(audit.causes, screen, market)
    if any(cause.count > len(cause.largest) for cause in audit.causes):
        screen.line()
        screen.line("--csv FILE writes every row; --filter, --goal and --target narrow them.")


@_draw.register
def _check(report: results.CheckReport, screen: Screen, market: Marketplace) -> None:
    verdict = (
        styled(f"{report.rejected:,} rejected", "bold red")
        if report.rejected
        else styled("nothing rejected", "bold green")
    )
    screen.line(
        styled(f"Check {report.run} of {report.file}", "bold"),
        f": {count(report.checked, 'row')} judged, ",
        verdict,
        ".",
    )
    _causes(report.causes, screen, market)
    _forecasts(report.current, report.forecast, "with this sheet", screen, market)
    _warnings(report.warnings, screen)


@_draw.register
def _explanation(why: results.Explanation, screen: Screen, market: Marketplace) -> None:
    change, seen, belief, money = why.change, why.evidence, why.belief, market.money
    screen.line(styled(f"Run {why.run} on {why.today}", "bold"), f", ad group {change.ad_group}")
    _change_rows([change], screen, market)
    screen.line()
    goal = (
        f"{why.goal} You said “{why.said}”."
        if why.said
        else why.goal or "None, so the bid stays unless a limit moves it."
    )
    limit = f"{why.limit}. {why.limit_goal or ''}".strip() if why.limit else "None bound."
    worth = (
        f"One more click is worth {money(belief.click_value)} under the goals. "
        if belief.click_value is not None
        else ""
    )
    rows = [
        (
            "Evidence",
            f"{seen.days:,.0f} days: {seen.impressions:,.0f} impressions, {seen.clicks:,.0f} clicks, "
            f"{seen.orders:,.0f} orders, {money(seen.spend)} spend, {money(seen.sales)} sales.",
        ),
        (
            "Conversion",
            f"{percent(belief.conversion)} (80% range {percent(belief.conversion_low)} to "
            f"{percent(belief.conversion_high)}); its neighbours suggest "
            f"{percent(belief.pool_conversion)}. An order brings {money(belief.order_value)}.",
        ),
        (
            "Landscape",
            f"A 10% higher bid brings about {percent(1.1**belief.elasticity - 1)} more clicks. The "
            f"chance that its market has just shifted is {belief.market_moved:.0%}.",
        ),
        ("Governing goal", goal),
        ("Best bid", f"{worth}With no limit on single bids it would bid {money(why.wanted)}."),
        ("Limit", limit),
        (
            "Highest CPC",
            "With placement adjustments and dynamic bidding, a click at "
            f"{money(change.bid)} can cost {money(why.highest_cpc)}.",
        ),
        *(
            ("Rejected", f"{verdict.filter}: {verdict.detail}.")
            for verdict in why.verdicts
            if verdict.outcome == "rejected"
        ),
        *(("Note", note) for note in why.notes),
    ]
    screen.table(["=", ""], ([styled(name, "dim"), text] for name, text in rows), header=False)


@_draw.register
def _runs(listed: results.RunList, screen: Screen, market: Marketplace) -> None:
    if not listed.runs:
        screen.line("No runs yet.")
        return
    rows = (
        [
            str(run.run),
            "preview" if run.preview else run.kind,
            str(run.today),
            f"{run.checked if run.changed is None else run.changed:,}",
            f"{run.rejected:,}",
            market.money(run.forecast.spend.mid),
            market.money(run.forecast.sales.mid),
            "yes" if run.exported else "",
        ]
        for run in listed.runs
    )
    screen.table(
        [">run", "kind", "=date", ">rows", ">rejected", ">spend a day", ">sales a day", "exported"], rows
    )


@_draw.register
def _replay(replay: results.Replay, screen: Screen, _: Marketplace) -> None:
    if replay.identical:
        screen.line(
            f"Run {replay.run} replays exactly: identical changes and verdicts on "
            f"{count(replay.compared, 'target')}."
        )
        return
    screen.line(
        f"Run {replay.run}, made by version {replay.stored_version} on {replay.stored_device}, "
        f"replays with {count(len(replay.differences), 'difference')}."
    )
    rows = (
        [each.target_id, each.what, each.stored or "-", each.replayed or "-"]
        for each in replay.differences[:_MOST_LISTED]
    )
    screen.table(["=target", "what", ">stored", ">replayed"], rows)


@_draw.register
def _export(export: results.Export, screen: Screen, _: Marketplace) -> None:
    rows = (
        count(export.changed, "change")
        if export.changed
        else "nothing to change, so it holds just the header"
    )
    screen.line("Wrote ", styled(export.upload, "bold"), f" from run {export.run}: {rows}.")


@_draw.register
def _demo(demo: results.Demo, screen: Screen, market: Marketplace) -> None:
    screen.line(styled("A simulated account. ", "bold"), f"Its files and its own store are in {demo.folder}.")
    _run(demo.run, screen, market)
    screen.heading("A hand-made sheet, put through the same filters")
    screen.line(
        f"{demo.check.file}: {demo.check.rejected} of {count(demo.check.checked, 'row')} rejected.", indent=2
    )
    for cause in demo.check.causes:
        _cause(cause, screen, market)
    screen.heading("Try these")
    for command in demo.commands:
        screen.command(command)
