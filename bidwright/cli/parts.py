"""The pieces that several screens share."""

from collections.abc import Sequence

from ad_account.marketplaces import Marketplace
from ad_account.wording import percent
from bidwright import results
from bidwright.cli.console import Screen, styled
from bidwright.reasons import blame, file_facts, limit_on_bid

_OUTCOMES = {
    "rejected": ("rejected", "red"),
    "corrected": ("corrected", "yellow"),
    "held_back": ("held back", "cyan"),
}


def file_line(file: results.ImportedFile, screen: Screen, market: Marketplace) -> None:
    screen.line(
        "Imported " if file.new else "Already had ",
        styled(file.file, "bold"),
        f": {file.kind.replace('_', ' ')}, {file_facts(file, market)}.",
    )


def reply(lines: str, screen: Screen, colour: str = "") -> None:
    for line in lines.split("\n"):
        text = line.lstrip()
        style = "bold" if line.startswith(("Goal ", "Removes: ", "Brand terms: ")) else colour
        screen.line(styled(text, style), indent=len(line) - len(text))


def removals(sentences: Sequence[str], screen: Screen) -> None:
    for sentence in sentences:
        screen.line(styled("Removed goal: ", "yellow"), sentence)


def warnings(notes: Sequence[str], screen: Screen) -> None:
    if notes:
        screen.heading("Worth knowing")
    for warning in notes:
        screen.line(styled("! ", "yellow"), warning, indent=2)


def forecasts(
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


def change_rows(changes: Sequence[results.Change], screen: Screen, market: Marketplace) -> None:
    for change in changes:
        effect = _effect(change.spend, change.sales, market)
        screen.line(
            styled(_move(change, market), "bold"),
            f"  {change.target}  ",
            styled(f"{change.campaign}, {change.target_id}", "dim"),
            indent=2,
        )
        screen.line(
            f"{change.reason[:1].upper()}{change.reason[1:]}. ", styled(f"({effect})", "dim"), indent=4
        )


def suggestion_rows(suggestions: Sequence[results.Suggestion], screen: Screen, market: Marketplace) -> None:
    for each in suggestions:
        lead = (
            styled(f"{each.number}. ", "bold")
            if each.number
            else styled(f"Stopped by {each.filter}: ", "red")
        )
        screen.line(
            lead,
            f"{each.change}  ",
            styled(each.campaign, "dim"),
            styled("  in the sheet" * each.included, "green"),
            indent=2,
        )
        why = each.reason if each.number else each.goal or each.detail or ""
        effect = (
            f"({_effect(each.spend, each.sales, market)})"
            if round(each.spend, 2) or round(each.sales, 2)
            else ""
        )
        screen.line(f"{why[:1].upper()}{why[1:].removesuffix('.')}. ", styled(effect, "dim"), indent=4)


def cause_line(cause: results.Cause, screen: Screen, market: Marketplace) -> None:
    outcome, colour = _OUTCOMES[cause.outcome]
    effect = f"otherwise {_effect(cause.spend, cause.sales, market)}"
    priced = cause.outcome != "corrected" and (round(cause.spend, 2) or round(cause.sales, 2))
    screen.line(
        styled(f"{cause.count:,} {outcome}", f"bold {colour}"),
        f" by {cause.filter}: {blame(cause)} ",
        styled(f"({effect})" if priced else "", "dim"),
        indent=2,
    )


def causes_in_full(causes: Sequence[results.Cause], screen: Screen, market: Marketplace) -> None:
    for cause in causes:
        screen.line()
        cause_line(cause, screen, market)
        for verdict in cause.largest:
            proposed = "" if verdict.proposed is None else f"{market.money(verdict.proposed)}"
            stands = (
                ""
                if verdict.written is None or not proposed
                else f" (stands at {market.money(verdict.written)})"
            )
            bid = limit_on_bid(verdict)
            limit = "" if bid is None else f", limit {market.money(bid)}"
            name = verdict.target or ""
            screen.line(
                f"{proposed}{limit}{stands}  {name}  ".lstrip(),
                styled(", ".join(filter(None, [verdict.campaign, verdict.target_id])), "dim"),
                indent=4,
            )
        if cause.count > len(cause.largest):
            screen.line(styled(f"... and {cause.count - len(cause.largest):,} more", "dim"), indent=4)


def _effect(spend: float, sales: float, market: Marketplace) -> str:
    return f"spend {market.money(spend, signed=True)}, sales {market.money(sales, signed=True)} a day"


def _move(change: results.Change, market: Marketplace) -> str:
    bids = market.money(change.old_bid) + (
        "" if change.bid == change.old_bid else f" → {market.money(change.bid)}"
    )
    return f"{bids}, {change.new_state}" if change.new_state else bids
