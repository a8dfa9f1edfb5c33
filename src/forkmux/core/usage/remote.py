"""What the forks on hosts have spent. The last answer of each is kept, for when it is down."""

import json
from collections.abc import Sequence

from forkmux.core import App
from forkmux.core.hosts import polling, requests
from forkmux.model import ForkmuxError
from forkmux.model.go_on.spending import Spender
from forkmux.model.hosts import records
from forkmux.store.hosts.tables import RemoteForks


def filled_in(app: App, spenders: Sequence[Spender]) -> list[Spender]:
    forks = RemoteForks(app.database)
    ids = polling.by_host(one.conversation for one in spenders if not one.is_removed)
    asked = {host: requests.Spend(keys) for host, keys in ids.items() if host in app.config.hosts}
    for host, reply in polling.ask_each(app, asked, requests.Spent, may_take_long=True).items():
        if isinstance(reply, ForkmuxError):
            app.warn(f"{reply.cause} Its forks count with what they had spent when last asked.")
            continue
        for key in reply.by_id.keys() & ids[host]:
            text = json.dumps(records.plain(reply.by_id[key]))
            if (fork := forks.get(key)) and fork.spending != text:
                forks.update(key, spending=text)
    return [_as_stored(forks, one) if one.conversation.host else one for one in spenders]


def _as_stored(forks: RemoteForks, spender: Spender) -> Spender:
    fork = forks.get(spender.conversation.id)
    if fork is None or fork.spending is None:
        return spender
    tallies, standing = records.typed(requests.Spending, json.loads(fork.spending))
    return spender._replace(tallies=tallies, standing=standing)
