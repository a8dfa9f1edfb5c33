"""Typing into an agent's input box, never blind.

Enter approves a permission dialog in every agent. So it is pressed only while the agent is idle
and its input box shows what was pasted.
"""

import re
import time

from forkmux.agents.base import Agent, Handover, Instance
from forkmux.model.conversation import Status
from forkmux.model.errors import ForkmuxError
from forkmux.system.waiting import until

_TIMEOUT = 20  # seconds for an agent to draw what it was sent
_REDRAW = 3  # seconds for the input box to come back after the agent has wiped its screen


def is_idle(agent: Agent, instance: Instance) -> bool:
    return _status(agent, instance) is Status.IDLE


def is_in_turn(agent: Agent, instance: Instance) -> bool:
    """Not the opposite of idle: a screen that is being redrawn shows neither."""
    return _status(agent, instance) in (Status.BUSY, Status.WAITING)


def has_taken_message(agent: Agent, instance: Instance) -> bool:
    """After Enter. An input box that does not show proves nothing, as it may be redrawn."""
    return agent.draft(instance) == "" or is_in_turn(agent, instance)


def _status(agent: Agent, instance: Instance) -> Status:
    pane = instance.pane and instance.pane.fresh()
    if not pane or pane.dead or not instance.process.alive():
        return Status.UNKNOWN
    observation = agent.observe(instance._replace(pane=pane))
    return Status.UNKNOWN if observation is None or observation.starting else observation.status


def fill(agent: Agent, instance: Instance, text: str) -> bool:
    """Paste into the box if the agent is idle and the box is empty."""
    if not instance.pane or not is_idle(agent, instance) or agent.draft(instance) != "":
        return False
    instance.pane.paste(text)
    shown = until(lambda: agent.draft(instance) or not instance.process.alive(), _TIMEOUT)
    if not shown or not instance.process.alive():
        raise ForkmuxError(
            f"{agent.spec.title} did not show the text that was pasted.", "Look at its pane."
        )
    return True


def submit(agent: Agent, instance: Instance, text: str, *, settle: float = 0) -> Handover:
    """Paste into an empty box and press Enter."""
    if not fill(agent, instance, text):
        return Handover.NOT_NOW
    if not enter(agent, instance, settle=settle):
        raise ForkmuxError(
            f"{agent.spec.title} stopped being idle before the message could be sent.",
            "It waits in the input box.",
        )
    return Handover.DONE


def enter(agent: Agent, instance: Instance, *, settle: float = 0, then: str = "") -> bool:
    """Press Enter if that is safe. `settle` is for agents that take an early one for a paste's.

    The keys in `then` go with Enter, so they are read before any dialog can open.
    """
    if not instance.pane:
        return False
    time.sleep(settle)
    deadline = time.monotonic() + _REDRAW
    while not (is_idle(agent, instance) and agent.draft(instance)):
        if is_in_turn(agent, instance) or time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    instance.pane.press("\r" + then)
    return True


def without_faint(styled: str) -> str:
    """A styled capture as plain text, less the faint parts, which are hints and placeholders."""
    faint, kept = False, []
    for index, part in enumerate(re.split(r"\x1b\[([\d;:]*)m", styled)):
        if index % 2 == 0:
            kept.append(re.sub(r"[^\n]", " ", part) if faint else part)
            continue
        # The numbers inside a colour are not attributes.
        for code in re.sub(r"\b[345]8;(5;\d+|2;\d+;\d+;\d+)", "colour", part).split(";"):
            faint = code == "2" or (faint and code not in ("", "0", "22"))
    return re.sub(r"\x1b\]8;.*?\x1b\\", "", "".join(kept))
