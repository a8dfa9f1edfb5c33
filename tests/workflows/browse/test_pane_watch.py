import os
import time

from forkmux.workflows.browse.pane_watch import PaneWatch
from rig import eventually


def test_after_a_silence_tmux_is_asked_again_only_once_a_pane_has_had_output(world, app):
    pane = world.open("cat")
    os.utime(pane.get("pane_tty"), (0, 0))
    watch, later = PaneWatch(app.tmux), time.time() + 3600

    def listing(now=later):
        return watch.panes(now, afresh=False)

    eventually(lambda: listing() is listing())
    silent = listing()
    assert listing(later + 1) is silent
    pane.keys("x", "Enter")
    eventually(lambda: listing() is not silent)

    other = world.open("cat")
    assert other.id in {one.id for one in listing(later + 60).on(app.tmux).values()}
