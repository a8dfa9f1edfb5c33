"""The settings that a fork can take along to a host."""

import os

from forkmux.agents import Agent
from forkmux.core.conversations import tracking
from forkmux.model import few
from forkmux.model.conversation import Permission, Settings
from forkmux.model.secrets import MASK


def portable(agent: Agent, settings: Settings, *, keeps_level: bool) -> tuple[Settings, str | None]:
    """Less the options that hold a key or name a file here, with a warning if there are any.

    Such a file may forbid something, so the fork then asks, unless the user chose its mode.
    """
    own_files = {name for name, _ in settings.files}
    settings = tracking.storable(settings)._replace(masked=False)

    def stays(option: str) -> bool:
        value = os.path.expanduser(option.partition("=")[2])
        is_file = value in own_files or (os.path.isabs(value) and os.path.exists(value))
        return MASK in option or is_file

    if any(MASK in word for word in settings.mode):
        settings = settings._replace(mode=())
    flags = list(dict.fromkeys(one.partition("=")[0] for one in settings.options if stays(one)))
    if not flags:
        return settings, None
    settings = settings._replace(options=tuple(o for o in settings.options if not stays(o)))
    warning = f"The fork goes without {few(flags)}, as that holds a key or names a file here."
    if keeps_level or set(flags) <= set(agent.flags.grants):
        return settings, warning
    return settings.no_wider_than(Permission.ASK), warning
