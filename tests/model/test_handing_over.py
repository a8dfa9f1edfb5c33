from hypothesis import given, strategies as st

from forkmux.model.handover import brief, digest
from forkmux.model.handover.history import portable
from forkmux.model.turns import Action, ActionKind, Todo, Turn

KEY = "sk-ant-" + "a1B2" * 10
WORK = [
    Turn(
        "Make uploads survive a dropped connection.\nNever touch the public API.",
        (
            "I will look first.",
            Action(ActionKind.READ, "Read", "/app/upload.py"),
            Action(ActionKind.READ, "Read", "/app/proxy.conf"),
            Action(ActionKind.RUN, "Bash", "pytest", "1 failed\nTimeoutError"),
            Action(ActionKind.RUN, "Bash", "make lint", "no rule"),
            "I chose tus, e.g. tusd, because it resumes. Note that the proxy idles out at 60 s.",
        ),
        todos=(Todo("Retry", False), Todo("Document it", False)),
    ),
    Turn("Should we use S3 instead of disk?", ("No.\n```\n# because it is slow\n```",)),
    Turn(
        "Go on.",
        (
            Action(ActionKind.EDIT, "Edit", "/app/upload.py"),
            Action(ActionKind.EDIT, "Edit", "/app/upload.py"),
            Action(ActionKind.EDIT, "Edit", "/etc/hosts", "denied"),
            Action(ActionKind.OTHER, "WebFetch", "https://tus.io"),
            Action(ActionKind.RUN, "Bash", "pytest"),
            "Retries work. The client still needs a progress bar.",
        ),
        todos=(Todo("Retry", True), Todo("Document it", False)),
    ),
]

texts = st.builds(str.__mul__, st.text(max_size=12), st.sampled_from([1, 1, 40, 400]))
actions = st.builds(Action, st.sampled_from(ActionKind), texts, texts, st.none() | texts)
conversations = st.lists(
    st.builds(Turn, texts, st.lists(texts | actions, max_size=4).map(tuple)), max_size=12
)


def long_talk(count):
    return [Turn(f"ask-{n} " + "why " * 300, (f"say-{n} " + "so " * 600,)) for n in range(count)]


def test_a_digest_has_prompts_answers_commands_failures_files_and_open_todos():
    assert "".join(digest.pieces([WORK[0]._replace(steps=WORK[0].steps[:4]), WORK[2]])) == (
        "# Digest of 2 turns\n\n"
        "## Turn 1\n\n"
        "User:\nMake uploads survive a dropped connection.\nNever touch the public API.\n\n"
        "Agent:\nI will look first.\n\n"
        "- Read `/app/upload.py`\n"
        "- Read `/app/proxy.conf`\n"
        "- Ran `pytest`, which failed: 1 failed TimeoutError\n\n"
        "## Turn 2\n\nUser:\nGo on.\n\n"
        "Agent:\n- Edited `/app/upload.py` (2 times)\n"
        "- Edited `/etc/hosts`, which failed: denied\n"
        "- Used WebFetch `https://tus.io`\n"
        "- Ran `pytest`\n\n"
        "Retries work. The client still needs a progress bar.\n\n"
        "## Files edited\n\n- /app/upload.py\n\n"
        "## Files only read\n\n- /app/proxy.conf\n\n"
        "## Open to-dos\n\n- Document it\n\n"
    )


def test_a_budget_shortens_the_oldest_turns_first():
    turns = long_talk(10)
    text = digest.within(turns, 20_000)
    whole = [turn.answer.strip() in text for turn in turns]
    assert whole == [False] * 5 + [True] * 5
    assert all(f"ask-{n} " in text and f"say-{n} " in text for n in range(10))


def test_a_tight_budget_keeps_the_goal_and_the_end_and_counts_what_is_missing():
    text = digest.within(long_talk(200), 3000)
    shown = text.count("## Turn ")
    assert f"({200 - shown} turns left out)" in text
    assert all(word in text for word in ("ask-0 ", "ask-198 ", "ask-199 ", "say-199 "))


@given(conversations, st.integers(0, 20_000))
def test_a_digest_never_passes_its_budget_and_is_whole_if_it_fits(turns, budget):
    whole, text = "".join(digest.pieces(turns)), digest.within(turns, budget)
    assert len(text) <= budget
    assert (text == whole) == (len(whole) <= budget)


def test_a_free_brief_quotes_and_attributes():
    text = brief.extracted(WORK, "/app")
    parts = dict(part.strip().split("\n\n", 1) for part in text.split("## ")[1:])
    assert "> Make uploads survive a dropped connection." in parts["Goal"]
    assert parts["Later requests"] == "- Should we use S3 instead of disk? (turn 2)"
    assert parts["Decisions and constraints"].splitlines() == [
        "- Never touch the public API. (user, turn 1)",
        "- I chose tus, e.g. tusd, because it resumes. (agent, turn 1)",
    ]
    assert "> Retries work." in parts["Current state"]
    assert parts["Gotchas"].splitlines() == [
        "- Note that the proxy idles out at 60 s. (agent, turn 1)",
        "- Ran `make lint`, which failed: no rule",
    ]
    assert parts["Next steps"].splitlines() == [
        "- Document it (open to-do)",
        "- The client still needs a progress bar. (agent, turn 3)",
    ]
    assert parts["Files"] == "- proxy.conf (read)\n- upload.py (edited)"


def test_a_brief_has_no_section_for_what_was_never_said():
    text = brief.extracted([Turn("Rename the package.")], "")
    assert [line for line in text.splitlines() if line.startswith("#")] == [
        "## Goal",
        "## Current state",
    ]
    assert "has not answered" in text


def test_a_brief_stays_short_however_long_the_conversation():
    turns = [turn._replace(prompt=f"We must do {n}. " * 300) for n in range(30) for turn in WORK]
    assert len(brief.extracted(turns, "/app")) < 20_000


def test_history_keeps_roles_and_turns_tool_calls_into_text():
    turns, cut, _ = portable(WORK, 10_000, mask=False)
    assert (cut, [turn.prompt for turn in turns]) == (0, [turn.prompt for turn in WORK])
    assert "- Ran `pytest`, which failed: 1 failed TimeoutError" in turns[0].answer


def test_history_past_its_budget_is_the_latest_turns_behind_a_digest():
    source = long_talk(10)
    (first, *kept), cut, _ = portable(source, 13_000, mask=False)
    assert (cut, [turn.prompt for turn in kept]) == (7, [turn.prompt for turn in source[7:]])
    assert "first 7 turns" in first.prompt
    assert [n for n in range(10) if f"ask-{n} " in first.prompt] == list(range(7))


@given(conversations, st.integers(100, 20_000))
def test_any_history_fits_and_has_no_empty_message(source, budget):
    turns, cut, _ = portable(source, budget, mask=False)
    assert len(turns) == len(source) - cut + bool(cut)
    assert sum(len(turn.prompt) + len(turn.answer) for turn in turns) <= budget
    assert all(t.prompt.strip() and t.answer.strip() and t.steps == (t.answer,) for t in turns)


def test_a_key_is_masked_before_a_cut_can_hide_it():
    turns = [Turn("Deploy.", (Action(ActionKind.RUN, "Bash", "x" * 280 + f" {KEY}"),))]
    assert "sk-ant" in portable(turns, 1000, mask=False).turns[0].answer
    (turn,), _, count = portable(turns, 1000, mask=True)
    assert ("sk-ant" in turn.answer, count) == (False, 1)
