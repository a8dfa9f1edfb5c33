"""Scripting a second opinion, whose prompt a test cannot end with a script of its own."""

import threading

from forkmux.testing import scripted


def answering(monkeypatch, answer, after_running=None):
    """With None the reviewer gets no answer."""
    usual = scripted._reply_to

    def reply_to(request, setup):
        if "You are reviewing" not in request.prompt:
            return usual(request, setup)
        if answer is None:
            threading.Event().wait()
        if after_running and not request.texts("tool"):
            arguments = setup.shell_arguments(after_running)
            return scripted.Reply(tool=setup.shell_tool, arguments=arguments)
        return scripted.Reply(say=answer)

    monkeypatch.setattr(scripted, "_reply_to", reply_to)
