from forkmux.core.conversations import resolve
from forkmux.workflows.review import activity, changesets


def test_a_turn_between_reading_the_files_and_the_first_look_is_noticed_once(world, app, root):
    side = world.fork("fork", root, "--name", "side")
    conversation = resolve(app, "side").conversation
    stale = changesets.of(app, conversation)
    side.ask("RUN: touch late.txt")
    watch = activity.Watch()
    assert watch.look(app, stale).turn_ended
    assert not watch.look(app, stale).turn_ended
    assert not activity.Watch().look(app, changesets.of(app, conversation)).turn_ended
