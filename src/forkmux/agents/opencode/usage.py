"""The tokens in OpenCode's database. A subagent has a session of its own."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from forkmux.agents import Handle, Part, metering
from forkmux.agents.kit import meters
from forkmux.agents.kit.records import Record, counts, inside, string
from forkmux.agents.metering import Reading, Source
from forkmux.agents.opencode import history, store
from forkmux.model.go_on.spending import Origin, Reply

# OpenCode puts no price on a reply from these if it came through a login.
_WITH_LOGINS = ("anthropic", "github-copilot", "openai")


class Meter(Part, metering.Meter):
    def sources(self, known: Mapping[str, Handle]) -> Iterator[Source]:
        with store.reading(self.environ) as kept:
            sessions = kept.spenders()
        self._origins = {row[0]: Origin(*row[:-1]) for row in sessions}
        return ((row[0], row[-1]) for row in sessions)

    def saved(self, handle: Handle, folder: Path) -> Iterator[Source]:
        return meters.stamped(map(str, folder.glob("ses*.json")))

    def identify(self, name: str) -> Origin:
        return self._origins[name]

    def read(self, name: str, origin: Origin, earlier: Reading | None) -> Reading:
        if name.endswith(".json"):
            from forkmux.agents.opencode import exports

            return _reading(origin, [], exports.infos(Path(name)))
        with store.reading(self.environ) as kept:
            return _reading(origin, kept.taken_back(name), [*kept.last_first(name)][::-1])


def _reading(origin: Origin, taken_back: Iterable[Record], live: Iterable[Record]) -> Reading:
    log = meters.Log(origin, None)
    for info in (*taken_back, *live):
        usage, vendor = history.usage_of(info), string(info.get("providerID"))
        if usage.total <= 0:
            continue
        (created,) = counts(inside(info, "time"), "created")
        # A copy of a message has another id.
        log.add(Reply(f"{created} {usage}", created / 1000, usage, vendor or None))
        is_plan = vendor == "opencode-go" or vendor.endswith("-plan")
        is_login = vendor in _WITH_LOGINS and info.get("cost") == 0
        log.standing = log.standing._replace(on_subscription=is_plan or is_login)
        if info.get("summary"):  # which now stands for all that it was made from
            log.standing = log.standing._replace(context=usage.output)
    return Reading(log.replies, log.standing)
