import pytest
from textual import events

from forkmux.tui.keyboard.pastes import WholePastes

TYPED = "a\x1b[200~\x1b[31mred\x1b[0m\r\x1b[Ax\x1b[201~\x1b[A\x1b[200~two\x1b[201~b"


@pytest.mark.parametrize("size", [1, 2, 5, 7, len(TYPED)])
def test_a_paste_is_one_event_however_it_is_split_into_reads(size):
    parser = WholePastes()
    reads = (TYPED[start : start + size] for start in range(0, len(TYPED), size))
    found = [event for read in reads for event in parser.feed(read)]
    told = [event.text if isinstance(event, events.Paste) else event.key for event in found]
    assert told == ["a", "red\r␛[Ax", "up", "two", "b"]
