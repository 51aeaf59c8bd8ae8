"""Charts, drawn to SVG on the server. They hold figures only, and none of an account's text."""

from datetime import timedelta
from typing import Any

import altair as alt
import vl_convert
from altair.utils.schemapi import disable_debug_mode
from markupsafe import Markup

from bidwright.review.views import TargetModel, TargetRecord, TradeOff

# Altair would check each piece against its schema as it is made, which takes longer than the drawing.
disable_debug_mode()

_GREEN, _GREY, _INK, _AMBER, _BLUE = "#0b6b58", "#87938f", "#17211f", "#b86e00", "#2a5a9e"
_TEXT = {"labelColor": "#56635f", "titleColor": "#56635f", "labelFontSize": 12, "titleFontSize": 12}
_CONFIG = {
    "aria": False,
    "background": "transparent",
    "view": {"stroke": None},
    "axis": _TEXT
    | {
        "gridColor": "#edf0ee",
        "domain": False,
        "ticks": False,
        "labelPadding": 8,
        "tickCount": 5,
        "titleFontWeight": 400,
        "titlePadding": 10,
    },
    "legend": _TEXT | {"orient": "top", "title": None, "offset": 10, "symbolOpacity": 1, "columnPadding": 16},
    "text": {"fontSize": 12},
}


def _svg(*layers: alt.Chart, height: int = 270) -> Markup:
    chart = alt.layer(*layers, width=460, height=height, autosize="fit").to_dict(validate=False)
    return Markup(vl_convert.vegalite_to_svg(chart | {"config": _CONFIG}, allowed_base_urls=[]))


def _of(rows: list[dict[str, Any]]) -> alt.Chart:
    return alt.Chart({"values": rows})


def _colours(**colours: str) -> alt.Color:
    return alt.Color(
        "series:N", title=None, scale=alt.Scale(domain=list(colours), range=list(colours.values()))
    )


def trade_off(view: TradeOff, currency: str) -> Markup:
    axes: dict[str, Any] = {
        "x": alt.X("spend:Q", title=f"Spend a day ({currency})"),
        "y": alt.Y("sales:Q", title=f"Sales a day ({currency})", scale=alt.Scale(zero=False, padding=16)),
    }
    ceilings = _of(
        [vars(point) | {"label": f"{ceiling}%"} for ceiling, point in view.ceilings.items()]
    ).encode(**axes)
    label = "Today" + (f", {view.today.acos:.0%} ACOS" if view.today.acos else "")
    today = _of([vars(view.today) | {"label": label}]).encode(**axes)
    return _svg(
        _of([vars(point) for point in view.curve]).mark_line(color=_GREEN, strokeWidth=2.5).encode(**axes),
        ceilings.mark_point(color=_GREEN, fill="white", size=55, opacity=1),
        ceilings.mark_text(color=_GREEN, align="right", dx=-5, dy=-10, fontWeight=600).encode(text="label:N"),
        today.mark_circle(color=_AMBER, size=130, opacity=1),
        today.mark_text(color=_AMBER, align="left", dx=9, dy=10, fontWeight=600).encode(text="label:N"),
        height=310,
    )


def _bid_rules(marks: list[tuple[str, float, str]]) -> list[alt.Chart]:
    layers = []
    for place, (label, bid, colour) in enumerate(marks):
        at = _of([{"bid": bid, "label": label}]).encode(x="bid:Q")
        layers += [
            at.mark_rule(color=colour, strokeDash=[4, 3]),
            at.mark_text(color=colour, align="left", dx=4, y=8 + 14 * place, fontWeight=600).encode(
                text="label:N"
            ),
        ]
    return layers


def landscape(model: TargetModel, record: TargetRecord, currency: str) -> Markup:
    rows = [
        {"bid": each.bid, "series": name.title(), **vars(getattr(each, name))}
        for each in model.landscape
        for name in ("sales", "spend")
    ]
    bid = alt.X("bid:Q", title=f"Bid ({currency})", scale=alt.Scale(zero=False, nice=False))
    curves = _of(rows).encode(x=bid, color=_colours(Sales=_GREEN, Spend=_BLUE))
    marks = [("Today", record.row.old_bid, "#56635f"), ("New", record.row.bid, _INK)]
    return _svg(
        curves.mark_area(opacity=0.14).encode(y=alt.Y("low:Q", title=f"{currency} a day"), y2="high:Q"),
        curves.mark_line(strokeWidth=2.5).encode(y="mid:Q"),
        *_bid_rules(marks + ([("AdLabs", model.adlabs.bid, _AMBER)] if model.adlabs else [])),
    )


def policy(model: TargetModel, currency: str) -> Markup:
    rows = [
        {"bid": each.bid, "series": name.title(), "weight": getattr(each, name)}
        for each in model.options
        for name in ("anchor", "policy")
    ]
    return _svg(
        _of(rows)
        .mark_line(point=True, strokeWidth=2)
        .encode(
            x=alt.X("bid:Q", title=f"Bid ({currency})", scale=alt.Scale(zero=False, padding=10)),
            y=alt.Y("weight:Q", title="Weight", axis=alt.Axis(format="%")),
            color=_colours(Anchor=_GREY, Policy=_GREEN),
        )
    )


def history(model: TargetModel, title: str, **colours: str) -> Markup:
    rows = [
        {"day": day.isoformat(), "series": name, "value": getattr(span, name.lower())}
        for span in model.history
        for day in (span.start, span.end + timedelta(1))
        for name in colours
    ]
    return _svg(
        _of([row | {"order": order} for order, row in enumerate(rows)])
        .mark_line(strokeWidth=2.5)
        .encode(
            x=alt.X(
                "day:T",
                title=None,
                scale=alt.Scale(type="utc"),
                axis=alt.Axis(format="%-d %b", labelSeparation=14, labelOverlap=True),
            ),
            y=alt.Y("value:Q", title=title),
            order="order:Q",
            color=_colours(**colours),
        ),
        height=220,
    )


def of_target(model: TargetModel, record: TargetRecord, currency: str) -> dict[str, Markup]:
    return {
        "landscape": landscape(model, record, currency),
        "policy": policy(model, currency),
        "money": history(model, f"{currency} a day", Sales=_GREEN, Spend=_BLUE),
        "bid": history(model, currency, Bid=_INK),
    }
