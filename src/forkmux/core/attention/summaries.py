"""What the inbox keeps of a conversation's turns: its task, and how the last one ended."""

import re
from collections.abc import Sequence

from forkmux.core.conversations.transcripts import SYNC_NEWS
from forkmux.model import Environ, forkmux_words, one_line
from forkmux.model.attention import Attention, Reason
from forkmux.model.review import comments
from forkmux.model.turns import NOT_TYPED, REFUSED, Action, Decided, Decision, ErrorKind, Turn

DETAIL_WIDTH = 200
_LONGEST_TASK = 2000
_MASKED_BEYOND = 4000  # characters past the cut, since half a secret would not be recognised
# A prompt made of these steers the work, and does not say what it is.
_STEERING = (
    "yes yeah yep y no nope n ok okay sure fine good great perfect lgtm thanks thank you please "
    "go on ahead continue proceed carry keep going try again retry do it that this them both all "
    "so now and then the a is looks sounds let's lets option first second one"
)
_FEWEST_WORDS = 3


def task_in(turns: Sequence[Turn]) -> str | None:
    """The user's last prompt that says something by itself, or else their first."""
    prompts = (forkmux_words.split(turn.prompt).users.strip() for turn in turns)
    typed = [prompt for prompt in prompts if prompt and prompt not in NOT_TYPED]
    typed = [prompt for prompt in typed if not prompt.startswith(comments.OPENING)]
    return next(filter(_names_a_task, reversed(typed)), typed[0] if typed else None)


def _names_a_task(prompt: str) -> bool:
    # Chinese and Japanese have no spaces, and about two characters to a word.
    words = re.findall(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff][\w']*", prompt[:500].lower())
    return len(words) >= _FEWEST_WORDS and not set(words) <= set(_STEERING.split())


def outcome_of(turns: Sequence[Turn]) -> Attention | None:
    """Of the last turn, with its text not yet masked or cut. None if there is nothing to see."""
    turn = next((turn for turn in reversed(turns) if not _is_nod_to_sync(turn)), None)
    if turn is None or turn.ended is None:
        return None
    if turn.error:
        is_limit = turn.error.kind is ErrorKind.USAGE_LIMIT
        return Attention(Reason.LIMITED if is_limit else Reason.FAILED, turn.ended, turn.error.text)
    if not turn.steps or _was_stopped_by_user(turn):
        return None
    return Attention(Reason.DONE, turn.ended, turn.answer)


def _is_nod_to_sync(turn: Turn) -> bool:
    only_words = all(isinstance(step, str) for step in turn.steps)
    return only_words and not turn.error and SYNC_NEWS in turn.prompt


def _was_stopped_by_user(turn: Turn) -> bool:
    last = turn.steps[-1]
    if isinstance(last, Decision):
        return last.kind in (Decided.REFUSAL, Decided.PLAN_REFUSAL)
    return isinstance(last, Action) and last.failure == REFUSED


def storable_task(task: str, environs: Sequence[Environ]) -> str:
    text = without_secrets(task[: _LONGEST_TASK + _MASKED_BEYOND], environs)
    return text if len(text) <= _LONGEST_TASK else text[: _LONGEST_TASK - 1] + "…"


def storable_detail(outcome: Attention, environs: Sequence[Environ]) -> str:
    """An answer's first line that has words, or an error on one line."""
    text = without_secrets(outcome.detail[: DETAIL_WIDTH + _MASKED_BEYOND], environs)
    if outcome.reason is Reason.DONE:
        worded = (line for line in text.splitlines() if re.search(r"\w", line))
        text = next((line for line in worded if not line.startswith("```")), text)
    return one_line(text, DETAIL_WIDTH)


def without_secrets(text: str, environs: Sequence[Environ]) -> str:
    """Less what looks like a secret, and the value of each variable that is named like one."""
    from forkmux.model.secrets import in_variables, mask

    text = mask(text, in_variables(environs)).text
    # SQLite refuses half an emoji, and `doctor` takes a NUL for damage.
    return text.replace("\0", "").encode(errors="replace").decode()
