"""What the real ssh makes of our options, together with a user's config."""

import pytest

from forkmux.system.ssh.command import Ssh, without_sent


@pytest.fixture
def ssh_with(put):
    return lambda config: Ssh("big.test", ("-F", str(put("ssh_config", config))))


def settings(world, ssh, **how):
    (program, *arguments), _ = ssh.running("true", world.env, **how)
    return dict(
        line.split(" ", 1) for line in world.run(program, "-G", *arguments).out.splitlines()
    )


@pytest.mark.parametrize(
    ("config", "may_ask", "seconds"),
    [
        ("", True, "10"),
        ("ProxyJump gate.test", False, "10"),
        ("ProxyJump gate.test", True, "120"),
        ("ProxyCommand login-in-browser %h", True, "120"),
    ],
)
def test_the_user_has_time_to_answer_a_jump_host(world, ssh_with, config, may_ask, seconds):
    assert settings(world, ssh_with(config), may_ask=may_ask)["connecttimeout"] == seconds


def test_no_key_that_is_typed_to_an_agent_is_an_order_to_ssh(world, ssh_with):
    found = settings(world, ssh_with("EscapeChar ~"), may_ask=True, terminal=True)
    assert found["escapechar"] == "none"


def test_ssh_keeps_only_those_of_its_own_variables_that_it_reads(world, ssh_with):
    patterns = ssh_with("RemoteCommand tmux\nSendEnv SSH_*").sent_variables(world.env)
    environ = {"SSH_AUTH_SOCK": "/agent", "SSH_PRIVATE_KEY": "secret", "EDITOR": "vi"}
    assert list(without_sent(environ, patterns)) == ["SSH_AUTH_SOCK", "EDITOR"]
