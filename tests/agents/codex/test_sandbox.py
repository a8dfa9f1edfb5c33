"""What forkmux says when Codex runs it inside its sandbox."""

import pytest


@pytest.mark.parametrize("mode", ["workspace-write", "read-only"])
def test_a_verb_that_fails_there_names_the_sandbox_and_the_way_out(world, mode):
    chat = world.start("codex", "--sandbox", mode)
    verbs = "child hello", "ls", "send proj hello", "provider add tool --no-probe", "setup --yes"
    script = "; ".join(f"forkmux {verb} 2>&1" for verb in (*verbs, "ls --no-such-flag"))

    output = chat.ask(f"RUN: {script}").texts("tool")[-1]

    assert output.count("inside Codex's sandbox") == len(verbs)
    assert output.count("`forkmux setup --allow codex`") == len(verbs)
    assert "--no-such-flag" in output
    assert "state folder" not in output


def test_a_failure_outside_the_sandbox_is_not_blamed_on_it(world):
    # Codex sets both for a command that the user has let out of the sandbox, too.
    escalated = {"CODEX_THREAD_ID": "thread", "CODEX_SANDBOX_NETWORK_DISABLED": "1"}
    error = world.forkmux("jump", "nobody", env=escalated, code=1).err
    assert "There is no conversation" in error
