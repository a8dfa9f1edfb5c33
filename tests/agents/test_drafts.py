"""The user's draft comes back however a message ends, on each agent that has to move it."""

import signal
import time

import pytest

from forkmux.agents.base import Handover
from forkmux.agents.kit import terminal
from forkmux.agents.kit.terminal import PasteInput
from forkmux.core.conversations.refs import resolve
from forkmux.core.delivery import deliver
from forkmux.model.conversation import Delivery, Status
from forkmux.model.errors import ForkmuxError
from forkmux.system.tmux import Pane
from rig import eventually

DRAFT = "half a thought"
AGENTS = ["practice", "claude", "gemini", pytest.param("kimi", marks=pytest.mark.extended)]


def drafting(world, app, agent):
    chat = world.start(agent)
    chat.ask("hello there")
    chat.paste(DRAFT)
    view = resolve(app, chat.id)
    eventually(lambda: view.agent.input.draft(view.instance) == DRAFT, chat.screen)
    return chat, view


def prompts(world):
    return [request.prompt.strip() for request in world.model.requests]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_draft_is_put_back_on_every_way_out(world, app, monkeypatch, agent):
    chat, view = drafting(world, app, agent)
    adapter, instance = view.agent, view.instance
    is_idle = PasteInput.is_idle

    def has_the_draft():
        eventually(lambda: adapter.input.draft(instance) == DRAFT, chat.screen)
        chat.hides("Press Ctrl+C again")

    def idle_until(condition):
        return lambda *arguments: (
            not condition(adapter.input.draft(instance)) and is_idle(*arguments)
        )

    def interrupt_at_the_paste(*arguments):
        if "message" in (adapter.input.draft(instance) or ""):
            raise KeyboardInterrupt
        return is_idle(*arguments)

    with monkeypatch.context() as patch:  # a turn begins before the paste
        patch.setattr(PasteInput, "is_idle", idle_until(lambda draft: draft == ""))
        assert not adapter.input.deliver(instance, "the message")
    has_the_draft()

    with monkeypatch.context() as patch:  # and between the paste and Enter
        patch.setattr(PasteInput, "is_idle", idle_until(lambda draft: draft not in ("", DRAFT)))
        assert not adapter.input.deliver(instance, "the message\nin two lines")
    has_the_draft()

    with monkeypatch.context() as patch:
        patch.setattr(PasteInput, "is_idle", interrupt_at_the_paste)
        with pytest.raises(KeyboardInterrupt):
            adapter.input.deliver(instance, "the message")
    has_the_draft()

    with monkeypatch.context() as patch:  # the paste is swallowed
        patch.setattr(Pane, "paste", lambda pane, text: None)
        patch.setattr(terminal, "_TIMEOUT", 0.2)
        with pytest.raises(ForkmuxError, match="did not show"):
            adapter.input.deliver(instance, "the message")
    has_the_draft()

    assert prompts(world) == ["hello there"]


def test_nothing_is_pasted_into_a_turn_that_does_not_show_yet(world, app, root, monkeypatch):
    view = resolve(app, root.id)
    shows_at = time.monotonic() + 0.5

    def status(*arguments):
        return Status.BUSY if time.monotonic() > shows_at else Status.IDLE

    monkeypatch.setattr(PasteInput, "_status", status)
    monkeypatch.setattr(PasteInput, "turn_lag", 0.5)

    assert view.agent.input.deliver(view.instance, "the message") is Handover.NOT_NOW
    assert "the message" not in root.screen()


def test_no_key_goes_to_a_dialog_and_the_error_names_the_one_to_press(world, app, monkeypatch):
    chat, view = drafting(world, app, "practice")
    adapter, pressed, press = view.agent, [], Pane.press

    def covered_from_now_on(pane, text):
        monkeypatch.setattr(adapter.input, "draft", lambda instance: None)

    monkeypatch.setattr(Pane, "paste", covered_from_now_on)
    monkeypatch.setattr(Pane, "press", lambda pane, key: (pressed.append(key), press(pane, key)))
    monkeypatch.setattr(terminal, "_TIMEOUT", 0.2)
    monkeypatch.setattr(terminal, "_DRAFT_TIMEOUT", 2)

    with pytest.raises(ForkmuxError) as raised:
        adapter.input.deliver(view.instance, "the message")

    assert "Ctrl+S" in raised.value.hint
    assert pressed == ["\x13"]
    chat.keys("C-s")
    chat.shows(DRAFT)


@pytest.mark.extended
def test_two_messages_around_a_draft_do_not_make_gemini_quit(world, app):
    chat, view = drafting(world, app, "gemini")
    assert view.agent.input.deliver(view.instance, "the first")
    chat.shows("ECHO: the first")
    eventually(lambda: view.agent.input.deliver(view.instance, "the second"), chat.screen)
    chat.shows("ECHO: the second")
    eventually(lambda: view.agent.input.draft(view.instance) == DRAFT, chat.screen)


@pytest.mark.extended
def test_a_message_is_not_queued_again_when_gemini_stalls_at_enter(world, app, monkeypatch):
    chat, view = drafting(world, app, "gemini")
    processes = [p for p in world.processes() if "gemini" in " ".join(p.info["cmdline"])]
    inner = max(processes, key=lambda process: process.pid)
    press = Pane.press

    def stall_at_enter(pane, key):
        if key.startswith("\r"):
            inner.send_signal(signal.SIGSTOP)
        press(pane, key)

    monkeypatch.setattr(Pane, "press", stall_at_enter)
    monkeypatch.setattr("forkmux.agents.gemini.screen._TIMEOUT", 1)
    world.forkmux("rename", chat.id, "stalled")
    view = resolve(app, "stalled")
    deliver.queue(app, view.conversation.id, "only once")

    assert deliver.advance(app, view).state is Delivery.SENT

    inner.send_signal(signal.SIGCONT)
    world.forkmux("wait", "stalled")
    assert prompts(world) == ["hello there", "only once"]


def blank_for_two_looks(monkeypatch, when):
    """As Gemini CLI, which wipes and redraws its screen a moment after it starts."""
    capture, looks = Pane.capture, []

    def redrawing(pane, **options):
        shown = capture(pane, **options)
        if when(shown):
            looks.append(shown)
            if len(looks) in (2, 3):
                return ""
        return shown

    monkeypatch.setattr(Pane, "capture", redrawing)


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_a_redraw_between_the_paste_and_enter_does_not_strand_a_message(
    world, app, monkeypatch, agent
):
    chat = world.start(agent)
    chat.ask("hello there")
    view = resolve(app, chat.id)
    blank_for_two_looks(monkeypatch, when=lambda shown: "the message" in shown)

    eventually(lambda: view.agent.input.deliver(view.instance, "the message"), chat.screen)

    chat.shows("ECHO: the message")


@pytest.mark.extended
def test_a_redraw_is_no_sign_that_gemini_took_a_message(world, app, monkeypatch):
    chat = world.start("gemini")
    chat.ask("hello there")
    view, press, swallowed = resolve(app, chat.id), Pane.press, []

    def swallow_the_first(pane, key):
        press(pane, key) if swallowed else swallowed.append(key)

    monkeypatch.setattr(Pane, "press", swallow_the_first)
    blank_for_two_looks(monkeypatch, when=lambda shown: swallowed)

    eventually(lambda: view.agent.input.deliver(view.instance, "the message"), chat.screen)

    chat.shows("ECHO: the message")


@pytest.mark.parametrize("agent", AGENTS)
def test_a_draft_is_put_back_although_the_screen_is_redrawn(world, app, monkeypatch, agent):
    chat, view = drafting(world, app, agent)
    adapter, instance, is_idle = view.agent, view.instance, PasteInput.is_idle
    given_up = []

    def busy_once_emptied(*arguments):
        if adapter.input.draft(instance) == "":
            given_up.append(True)
            return False
        return is_idle(*arguments)

    def interrupt_at_the_paste(*arguments):
        if "message" in (adapter.input.draft(instance) or ""):
            given_up.append(True)
            raise KeyboardInterrupt
        return is_idle(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(PasteInput, "is_idle", busy_once_emptied)
        blank_for_two_looks(patch, when=lambda shown: given_up)
        assert not adapter.input.deliver(instance, "the message")
    eventually(lambda: adapter.input.draft(instance) == DRAFT, chat.screen)
    chat.hides("Press Ctrl+C again")

    given_up.clear()
    with monkeypatch.context() as patch:
        patch.setattr(PasteInput, "is_idle", interrupt_at_the_paste)
        blank_for_two_looks(patch, when=lambda shown: given_up)
        with pytest.raises(KeyboardInterrupt):
            adapter.input.deliver(instance, "the message")
    eventually(lambda: adapter.input.draft(instance) == DRAFT, chat.screen)


@pytest.mark.extended
def test_a_redraw_is_no_sign_that_codex_took_a_message(world, app, monkeypatch):
    chat = world.start("codex")
    chat.ask("hello there")
    view, swallowed = resolve(app, chat.id), []
    monkeypatch.setattr(Pane, "press", lambda pane, key: swallowed.append(key))
    blank_for_two_looks(monkeypatch, when=lambda shown: swallowed)

    handover = eventually(
        lambda: view.agent.input.deliver(view.instance, "the message"), chat.screen
    )

    assert handover is Handover.UNSURE
