"""Each result of the API as a screen."""

from collections.abc import Iterable
from functools import singledispatch
from itertools import groupby

from ad_account.marketplaces import MARKETPLACES, Marketplace
from ad_account.wording import count, listing, percent
from bidwright import results
from bidwright.ads_api.views import AuditWithWrites
from bidwright.cli import ads_screens, parts, week_screens
from bidwright.cli.console import Cell, Screen, styled
from bidwright.cli.run_screen import demo_screen, run_screen
from bidwright.review import views

_MOST_LISTED, _MOST_SUGGESTIONS, _BAR = 200, 10, 16


def show(result: results.AccountResult, *, stderr: bool = False) -> None:
    screen = Screen(stderr=stderr)
    if result.marketplace:
        _draw(result, screen, MARKETPLACES[result.marketplace])
    else:
        screen.line("The store is empty. Start with `bidwright import`, or try `bidwright demo`.")


@singledispatch
def _draw(result: results.Result, screen: Screen, market: Marketplace) -> None:
    raise TypeError(f"no screen for {type(result).__name__}")


_draw.register(run_screen)
_draw.register(demo_screen)
for _screen in week_screens.SCREENS:
    _draw.register(_screen)


@_draw.register
def _imported(report: results.ImportReport, screen: Screen, market: Marketplace) -> None:
    for file in report.files:
        parts.file_line(file, screen, market)
        for note in file.notes:
            screen.line(styled(note, "yellow"), indent=2)
    for news in report.follow_up:
        screen.line(f"{news} `bidwright follow-up` has each.")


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
    parts.removals(report.removed, screen)


@_draw.register
def _history(history: results.ChatHistory, screen: Screen, _: Marketplace) -> None:
    if not history.turns:
        screen.line("No conversations yet. `bidwright chat` starts one.")
    for number, turns in groupby(history.turns, key=lambda turn: (turn.conversation_id, turn.day)):
        screen.heading(f"Conversation {number[0]}", str(number[1]))
        for turn in turns:
            screen.line(styled(f"> {turn.message}", "cyan"))
            if turn.model:
                screen.line(styled(f"{turn.model}: {turn.raw_output or 'no output'}", "dim"))
            parts.reply(turn.reply, screen)


@_draw.register
def _evaluation(scores: results.Evaluation, screen: Screen, _: Marketplace) -> None:
    for case in scores.cases:
        if case.verdict != "right":
            screen.line(
                styled(f"{case.id} {case.verdict}", "red" if case.verdict == "wrong" else "yellow"),
                f" ({case.expected} expected): {' / '.join(case.turns)}",
            )
            screen.line(styled(case.reply.partition("\n")[0], "dim"), indent=2)
    screen.heading(scores.model, count(len(scores.cases), "case"))
    for name, number in [
        ("right", scores.right),
        ("asked or declined", scores.asked),
        ("wrong", scores.wrong),
    ]:
        screen.line(f"{number:,} {name} ({number / len(scores.cases):.0%})", indent=2)
    screen.line(
        f"A turn took {scores.median_seconds:.1f} s at the median and "
        f"{scores.slowest_seconds:.1f} s at most.",
        indent=2,
    )


@_draw.register
def _simulation(result: results.Simulation, screen: Screen, market: Marketplace) -> None:
    where = "a market fitted to your account" if result.account else f"the {result.market} market"
    limit = (
        ""
        if result.limit is None
        else f" of {percent(result.limit) if result.goal == 'acos' else market.money(result.limit)}"
    )
    screen.line(
        styled(f"Simulated in {where}", "bold"),
        f": {result.goal} goal{limit}, {count(result.targets, 'target')}, "
        f"{count(result.weeks, 'week')}, {count(result.seeds, 'trial')}.",
    )
    rows: Iterable[list[Cell]] = (
        [
            score.bidder,
            styled("█" * round(_BAR * min(max(score.share_of_oracle, 0), 1)), "cyan"),
            percent(score.share_of_oracle),
            f"± {100 * score.interval:.1f}" if score.interval else "",
            market.money(score.spend),
            market.money(score.sales),
            "" if score.highest_use_of_limit is None else percent(score.highest_use_of_limit),
        ]
        for score in result.bidders
    )
    used = "" if result.goal == "profit" else "most of limit"
    screen.table(["bidder", "=", ">of oracle", ">95%", ">spend a day", ">sales a day", f">{used}"], rows)
    scored = "profit" if result.goal == "profit" else "sales, marked down for any overshoot"
    screen.line(styled(f"The score is {scored}. The oracle knows the true curves.", "dim"))
    if result.account:
        screen.line(
            styled(
                "The fit uses Bidwright's own beliefs and assumes how rivals behave, so it is no forecast.",
                "dim",
            )
        )
    if result.chart:
        screen.line("Wrote ", styled(result.chart, "bold"), ".")


@_draw.register
def _starter(starter: results.StarterGoals, screen: Screen, _: Marketplace) -> None:
    screen.line(f"Wrote {starter.file}. Edit it, then run `bidwright goals set {starter.file}`.")


@_draw.register
def _changes(listed: results.ChangeList, screen: Screen, market: Marketplace) -> None:
    screen.line(
        styled(
            f"Run {listed.run}: {count(len(listed.changes), 'target')} changed, the largest by money first",
            "bold",
        )
    )
    parts.change_rows(listed.changes[:_MOST_LISTED], screen, market)
    if len(listed.changes) > _MOST_LISTED:
        screen.line(f"... and {len(listed.changes) - _MOST_LISTED:,} more. --csv FILE writes them all.")


@_draw.register
def _audit(audit: AuditWithWrites, screen: Screen, market: Marketplace) -> None:
    if not audit.runs:
        screen.line("No run or check to audit.")
        return
    runs = listing(map(str, sorted(audit.runs)))
    rejected, corrected, held_back = (
        sum(cause.count for cause in audit.causes if cause.outcome == outcome)
        for outcome in ("rejected", "corrected", "held_back")
    )
    totals = f"{count(rejected, 'rejection')}, {count(corrected, 'correction')}, {held_back:,} held back"
    screen.line(styled(f"Audit of run {runs}", "bold"), f": {totals}.")
    parts.causes_in_full(audit.causes, screen, market)
    if audit.edits:
        screen.heading("Edits in review")
    for edit in audit.edits[-_MOST_LISTED:]:
        screen.line(
            styled("Rejected: ", "red") if edit.rejection else "",
            f"{edit.sentence}  {edit.target}  ",
            styled(f"run {edit.run}, {edit.campaign}, {edit.target_id}", "dim"),
            indent=2,
        )
    ads_screens.writes_in_audit(audit.writes, screen)
    if audit.suggestions:
        stopped, included = (
            [each for each in audit.suggestions if getattr(each, mark)] for mark in ("filter", "included")
        )
        aside = (
            f"{len(audit.suggestions) - len(stopped):,} offered, {len(included):,} "
            f"exported, {len(stopped):,} stopped"
        )
        screen.heading("Suggestions", aside)
        parts.suggestion_rows(
            [*stopped, *(each for each in audit.suggestions if each.number)][:_MOST_SUGGESTIONS],
            screen,
            market,
        )
        if len(audit.suggestions) > _MOST_SUGGESTIONS:
            screen.line(
                f"... and {len(audit.suggestions) - _MOST_SUGGESTIONS:,} more; "
                "`bidwright suggestions` lists them.",
                indent=2,
            )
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
    parts.causes_in_full(report.causes, screen, market)
    parts.forecasts(report.current, report.forecast, "with this sheet", screen, market)
    parts.warnings(report.warnings, screen)


@_draw.register
def _explanation(why: results.Explanation, screen: Screen, market: Marketplace) -> None:
    change, seen, belief, money = why.change, why.evidence, why.belief, market.money
    screen.line(styled(f"Run {why.run} on {why.today}", "bold"), f", ad group {change.ad_group}")
    parts.change_rows([change], screen, market)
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
            "applied" if run.applied else "yes" if run.exported else "",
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
    included = f", with {count(len(export.included), 'suggestion')}" if export.included else ""
    screen.line("Wrote ", styled(export.upload, "bold"), f" from run {export.run}: {rows}{included}.")


@_draw.register
def _report(report: views.ClientReport, screen: Screen, _: Marketplace) -> None:
    screen.line("Wrote ", styled(str(report.file), "bold"), f", the report on run {report.run}.")
