"""A later fork sends only that part of the conversation which the host lacks."""

import random

import pytest

from forkmux.system.ssh import blocks

TURN = 100_000  # random bytes in each tool output


def noise(seed):
    return random.Random(seed).randbytes(TURN).hex()


@pytest.fixture
def parent(world):
    """With a history of five long tool outputs."""
    parent = world.start()
    for number in range(5):
        (world.home / "output").write_text(noise(number))
        parent.ask(f"RUN: cat ~/output # {number}")
    return parent


def sent_by_fork(world, parent, big, name):
    """Also checks that the fork knows what a fork on this machine knows."""
    big.link.count_afresh()
    world.forkmux("fork", parent.id, "--host", "big", "--name", name, "--prompt", name)
    sent = big.link.sent
    world.fork("fork", parent, "--prompt", name)
    there, here = (
        [message for message in account.request(name).messages if message[0] != "system"]
        for account in (big, world)
    )
    assert there == here
    assert noise(0)[:1000] in str(big.request(name).body)
    return sent


def blocks_on(big):
    return list(big.home.glob(".local/state/forkmux/received/*/*"))


@pytest.mark.extended
def test_only_new_turns_are_sent_until_the_last_fork_is_purged(world, parent, big):
    assert sent_by_fork(world, parent, big, "first") > 5 * TURN
    parent.ask("a later turn")
    assert sent_by_fork(world, parent, big, "second") < TURN / 2
    world.forkmux("rm", "first", "--yes", "--purge")
    assert sent_by_fork(world, parent, big, "third") < TURN / 2

    for name in ("second", "third"):
        world.forkmux("rm", name, "--yes", "--purge")
    assert big.holding(noise(0)[:1000]) == []


@pytest.mark.extended
def test_a_block_that_was_damaged_there_is_sent_again(world, parent, big):
    sent_by_fork(world, parent, big, "first")
    max(blocks_on(big), key=lambda path: path.stat().st_size).write_bytes(b"")
    assert TURN < sent_by_fork(world, parent, big, "second") < 3 * TURN


@pytest.mark.extended
def test_a_fork_is_refused_whole_if_a_block_goes_while_it_is_on_its_way(world, parent, big):
    sent_by_fork(world, parent, big, "first")
    big.change_forkmux("""
        from forkmux.core.conversations import transcripts
        from forkmux.hosting import forking
        from forkmux.system import files

        def after_a_purge(*arguments, make=forking.make):
            files.remove(transcripts.received_folder())
            return make(*arguments)

        forking.make = after_a_purge
    """)
    world.forkmux("host", "doctor")
    command = "fork", parent.id, "--host", "big", "--name", "second"
    assert "purged meanwhile" in world.forkmux(*command, code=1).err
    assert world.conversation("second") is None
    assert [row["name"] for row in big.conversations()] == ["first"]
    assert blocks_on(big) == []
    assert sent_by_fork(world, parent, big, "second") > 5 * TURN


@pytest.mark.parametrize("seed", range(5))
def test_an_edit_changes_only_the_blocks_around_it(tmp_path, seed):
    """OpenCode's export begins with a line that changes with every turn."""
    chance = random.Random(seed)
    lines = [chance.randbytes(chance.randrange(2000)).hex().encode() + b"\n" for _ in range(1000)]
    versions = {
        "old": lines,
        "new": [b"another title\n", *lines[1:], b"no end of line"],
        "empty": [],
    }
    for name, content in versions.items():
        (tmp_path / name).write_bytes(b"".join(content))
    split = blocks.split(tmp_path, tmp_path.iterdir())
    for name, content in versions.items():
        assert b"".join(map(split.contents.get, split.files[name])) == b"".join(content)
    assert len(split.files["old"]) > 10
    assert len(set(split.files["new"]) - set(split.files["old"])) <= 3
