"""What conversations have spent, as their agents record it."""

from collections.abc import Iterable, Sequence

from forkmux.model import NamedTuple
from forkmux.model.conversation import Conversation
from forkmux.model.turns import Usage


class Reply(NamedTuple):
    """One answer of a model, which was paid for once."""

    key: str  # the same wherever the answer is recorded, and in every copy of that record
    time: float  # epoch seconds
    usage: Usage
    vendor: str | None = None  # the name or URL of whoever served it, if not the model's maker
    long_cache_write: int = 0  # the part of its cache writes that is kept for an hour
    searches: int = 0  # of the web, by the vendor
    variant: tuple[str, str] | None = None  # what chose another price, such as ("speed", "fast")


class Quota(NamedTuple):
    """One of a subscription's allowances, as it was last seen."""

    used_percent: float
    window_minutes: int | None
    resets: float | None
    seen: float


class Standing(NamedTuple):
    """Where a conversation stands after the last thing in a transcript."""

    time: float = 0
    model: str | None = None
    context: int | None = None  # the tokens in its context window
    window: int | None = None  # its size, if the agent tells
    usual_window: int | None = None  # the model's, which the core looks up
    on_subscription: bool = False
    quotas: tuple[Quota, ...] = ()

    @property
    def room(self) -> int | None:
        """The size of its context window. A usual one that it has outgrown is not its own."""
        usual = self.usual_window
        return self.window or (usual if usual and usual >= (self.context or 0) else None)

    @property
    def percent_full(self) -> int | None:
        return round(100 * self.context / self.room) if self.context and self.room else None

    def after(self, reply: Reply) -> "Standing":
        return self._replace(time=reply.time, model=reply.usage.model, context=reply.usage.total)


class Origin(NamedTuple):
    """Whose a transcript is."""

    id: str  # the agent's own
    cwd: str
    began: float = 0  # a reply from before this was copied in
    part_of: str | None = None  # for a subagent's, the id of the conversation that started it

    @property
    def owner(self) -> str:
        return self.part_of or self.id


class Tally(NamedTuple):
    """The replies that one model gave one conversation on one day."""

    day: str  # in local time, as 2026-01-31
    model: str | None
    replies: int
    input: int  # as in `Usage`
    output: int
    cache_read: int
    cache_write: int
    cost: float | None  # in US dollars
    at_makers_price: bool  # the price of the endpoint that served them is not known
    last: float  # the time of the latest


class Spender(NamedTuple):
    conversation: Conversation
    tallies: Sequence[Tally]  # of the replies that it and its subagents have paid for
    standing: Standing
    is_removed: bool = False

    @property
    def last(self) -> float:
        """When it last paid for a reply."""
        return max([tally.last for tally in self.tallies], default=0)


class Spent(NamedTuple):
    """A sum of tallies."""

    input: int = 0  # all that was not read from the cache, so with what was written to it
    cached: int = 0
    output: int = 0
    cache_write: int = 0
    replies: int = 0
    priced_cost: float | None = None  # of the replies whose price is known
    unpriced_models: tuple[str, ...] = ()
    # Why the cost is only what the makers' APIs would have charged.
    on_subscription: bool = False
    at_makers_price: bool = False

    @property
    def tokens(self) -> int:
        return self.input + self.cached + self.output

    @property
    def cost(self) -> float | None:
        return None if self.unpriced_models else self.priced_cost

    @property
    def is_equivalent(self) -> bool:
        return self.on_subscription or self.at_makers_price


def spent(spenders: Iterable[Spender]) -> Spent:
    tallies: list[Tally] = []
    on_subscription = False
    for spender in spenders:
        tallies += spender.tallies
        on_subscription |= bool(spender.tallies) and spender.standing.on_subscription
    if not tallies:
        return Spent()
    _, models, replies, sent, output, read, written, costs, at_makers, _ = zip(
        *tallies, strict=True
    )
    unpriced = {model or "unnamed" for model, cost in zip(models, costs, strict=True) if not cost}
    counts = sum(sent) + sum(written), sum(read), sum(output), sum(written), sum(replies)
    cost = round(sum(filter(None, costs)), 10) or None
    return Spent(*counts, cost, tuple(sorted(unpriced)), on_subscription, any(at_makers))
