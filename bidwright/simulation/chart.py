"""A simulation as one picture."""

from pathlib import Path

import altair as alt
import vl_convert

from ad_account.errors import Refusal
from bidwright.output import write_file
from bidwright.results import Simulation


def require_picture(path: Path) -> None:
    if path.suffix.lower() not in (".svg", ".png"):
        raise Refusal("A chart is a picture.", "Give it a name that ends in .svg or .png.", place=str(path))


def write_chart(result: Simulation, path: Path) -> None:
    order = [score.bidder for score in result.bidders]
    colour = alt.Color("bidder:N", sort=order, title=None)
    ends = [
        {
            "bidder": score.bidder,
            "share": score.share_of_oracle,
            "low": score.share_of_oracle - (score.interval or 0),
            "high": score.share_of_oracle + (score.interval or 0),
        }
        for score in result.bidders
    ]
    shares = alt.Chart(alt.InlineData(ends), width=260, height=220).encode(
        y=alt.Y("bidder:N", sort=order, title=None)
    )
    bars = shares.mark_bar().encode(
        x=alt.X("share:Q", title="Share of the oracle's score, with 95% interval", axis=alt.Axis(format="%")),
        color=colour,
    )
    weeks = [
        {"bidder": score.bidder, "week": week, "Spend a day": spend, "Sales a day": sales}
        for score in result.bidders
        for week, (spend, sales) in enumerate(
            zip(score.weekly_spend, score.weekly_sales, strict=True), start=1
        )
    ]
    lines = (
        alt.Chart(alt.InlineData(weeks), width=240, height=220)
        .mark_line(point=True)
        .encode(x=alt.X("week:O", title="Week", axis=alt.Axis(labelAngle=0)), color=colour)
    )
    chart = alt.hconcat(
        bars + shares.mark_rule().encode(x="low:Q", x2="high:Q"),
        *(lines.encode(y=f"{name}:Q") for name in ("Spend a day", "Sales a day")),
        title=(
            f"Simulated: {result.market} market, {result.goal} goal, "
            f"{result.targets:,} targets, {result.seeds} seeds"
        ),
    ).to_dict()
    is_svg = path.suffix.lower() == ".svg"
    write_file(
        path,
        vl_convert.vegalite_to_svg(chart).encode() if is_svg else vl_convert.vegalite_to_png(chart, scale=2),
    )
