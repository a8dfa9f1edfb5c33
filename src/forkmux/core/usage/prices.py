"""Prices, from the list that comes with genai-prices. Its updater is never started.

The package takes a quarter of a second to import, so only a reply that is new does that.
"""

import os
from datetime import UTC, datetime
from functools import cache
from importlib.machinery import PathFinder

from forkmux.model.go_on.spending import Reply
from forkmux.store.go_on.usage_cache import Priced


def edition() -> str:
    """Changes when the package does. Asking for its version would take longer than a report."""
    found = PathFinder.find_spec("genai_prices")
    status = os.stat(found.origin) if found and found.origin else None
    return f"{status.st_mtime_ns}:{status.st_size}" if status else ""


def priced(reply: Reply, endpoint: str | None, *, only_there: bool) -> Priced:
    """At the vendor behind `endpoint`, if the list has it, and else at the model's maker.

    A provider may answer to one maker's names with another's models, so it is priced `only_there`.
    """
    served_by = endpoint or reply.vendor
    vendor = _vendor(served_by) if served_by else None
    is_unlisted = served_by is not None and vendor is None
    if is_unlisted and only_there:
        return reply, None, False
    cost = _cost(reply, vendor)
    return reply, cost, is_unlisted and cost is not None


def context_window(model: str) -> int | None:
    from genai_prices import Usage, calc_price

    try:
        return calc_price(Usage(), model.rpartition("/")[2]).model.context_window
    except LookupError:
        return None


def _cost(reply: Reply, vendor: str | None) -> float | None:
    """A reply at a time, as the size of its request and its date can choose the price."""
    from genai_prices import Usage, calc_price

    used = reply.usage
    counts = Usage(
        input_tokens=used.total - used.output,
        cache_read_tokens=used.cache_read,
        cache_write_tokens=used.cache_write,
        cache_write_1h_tokens=min(reply.long_cache_write, used.cache_write),
        output_tokens=used.output,
        web_searches=reply.searches or None,
    )
    try:
        price = calc_price(
            counts,
            used.model or "",
            provider_id=vendor,
            genai_request_timestamp=datetime.fromtimestamp(reply.time, UTC),
            price_context=dict([reply.variant]) if reply.variant else None,
        )
    except (LookupError, ValueError):
        return None
    # The list has the same empty entry for a model that is free and one whose price it lacks.
    return float(price.total_price) or None


@cache
def _vendor(name_or_url: str) -> str | None:
    from genai_prices.data_snapshot import get_snapshot

    name, url = (None, name_or_url) if "://" in name_or_url else (name_or_url, None)
    try:
        return get_snapshot().find_provider(None, name, url).id
    except LookupError:
        return None
