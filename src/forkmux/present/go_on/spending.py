"""Tokens, costs and quotas in few characters."""

import time

from forkmux.model import few, one_line
from forkmux.model.go_on.limits import clock
from forkmux.model.go_on.spending import Quota, Spent, Standing

_NEARLY_FULL = 80  # percent
_WINDOWS = {1440: "daily", 10080: "weekly"}  # by their minutes


def tokens(count: int) -> str:
    """With three digits at most."""
    for unit, size in (("B", 10**9), ("M", 10**6), ("k", 10**3)):
        if count >= size * 0.9995:
            return f"{count / size:.{0 if count >= size * 99.95 else 1}f}{unit}"
    return str(count)


def cost(spent: Spent) -> str:
    """`~` marks an equivalent, and `+` a sum that leaves out replies whose price is unknown."""
    if (dollars := spent.priced_cost) is None:
        return "?" if spent.tokens else "-"
    amount = f"{dollars:,.2f}" if dollars >= 0.01 else f"{max(dollars, 0.001):.3f}"
    return f"{'~' * spent.is_equivalent}${amount}{'+' * bool(spent.unpriced_models)}"


def context(standing: Standing) -> tuple[str, str]:
    """Its share of the window, or else its tokens. With a style."""
    if (percent := standing.percent_full) is None:
        return tokens(standing.context) if standing.context else "-", ""
    return f"{percent}%", "yellow" if percent >= _NEARLY_FULL else ""


def summary(spent: Spent, standing: Standing) -> str:
    parts = [
        f"{tokens(spent.tokens)} tokens" if spent.tokens else "",
        cost(spent) if spent.priced_cost else "",
        f"context {context(standing)[0]}" if standing.context else "",
    ]
    return ", ".join(filter(None, parts))


def facts(spent: Spent, standing: Standing) -> dict[str, str]:
    """By their labels."""
    found = {}
    if spent.tokens:
        sent, cached, output = map(tokens, (spent.input, spent.cached, spent.output))
        found["Tokens"] = f"{sent} input, {cached} cached, {output} output"
        unpriced = f"no known price for {few(spent.unpriced_models, 3)}"
        remarks = [
            cost(spent) if spent.priced_cost else "",
            "the API's equivalent" if spent.priced_cost and spent.is_equivalent else "",
            unpriced if spent.unpriced_models else "",
        ]
        found["Cost"] = ", ".join(filter(None, remarks))
    if standing.context:
        share = f" of {tokens(standing.room)}, {standing.percent_full}%" if standing.room else ""
        found["Context"] = tokens(standing.context) + share
    return found | {"Quota": "; ".join(map(quota, current_quotas(standing)))}


def marks_explained(spent: Spent) -> list[str]:
    reasons = {
        "on a subscription": spent.on_subscription,
        "at another endpoint": spent.at_makers_price,
    }
    lines = []
    if spent.priced_cost and spent.is_equivalent:
        where = " or ".join(reason for reason, holds in reasons.items() if holds)
        lines.append(f"~ The API's equivalent, for work {where}.")
    if models := [one_line(model, 60) for model in spent.unpriced_models]:
        mark = "+ Leaves out what has no known price:" if spent.priced_cost else "? No known price:"
        lines.append(f"{mark} {few(models, 4)}.")
    return lines


def quota(one: Quota) -> str:
    minutes = one.window_minutes
    length = f"{_WINDOWS.get(minutes) or f'{minutes / 60:g}-hour'} " if minutes else ""
    resets = f", until {clock(one.resets, time.time())}" if one.resets else ""
    return f"{one.used_percent:.0f}% of the {length}quota used{resets}"


def current_quotas(standing: Standing) -> list[Quota]:
    """One that has been reset since tells nothing."""
    return [one for one in standing.quotas if one.resets is None or one.resets > time.time()]
