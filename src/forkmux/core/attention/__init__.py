"""Who needs the user, and what each conversation is working on. No daemon keeps watch for it.

`Tracker` compares what an agent has recorded with when its pane was last in sight.
"""

from forkmux.core.attention.seen import mark_seen, note_visit
from forkmux.core.attention.tracker import Tracker
