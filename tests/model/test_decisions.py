from hypothesis import given, strategies as st

from forkmux.model import passages, secrets
from forkmux.model.handover import brief, digest
from forkmux.model.handover.history import portable
from forkmux.model.turns import REFUSED, SUMMARY_PROMPT, Action, ActionKind, Decided, Decision, Turn

KEY = "sk-ant-" + "a1B2" * 10
PLAN = "## Steps\n```sh\nmake\n```\n" + "".join(f"{n}. Do part {n}.\n" for n in range(300)).strip()
PUSH = Action(ActionKind.RUN, "Bash", "git push -f", REFUSED)
DECIDED = [
    Turn("Plan it.", (Decision(Decided.ANSWER, "Which store?", "QUINCE"), "Noted.")),
    Turn("Go on.", (Decision(Decided.APPROVAL, words=PLAN), PUSH, PUSH.refusal())),
    Turn("Open a MANGO request.", ("Done.",)),
    Turn("Mind the PAPAYA.", ("I will.",), mid_turn=True),
]
TALK = [Turn(f"ask-{n} " + "why " * 300, (f"say-{n} " + "so " * 600,)) for n in range(100)]
WORDS = ("QUINCE", PLAN, "git push -f", "MANGO", "PAPAYA")

texts = st.builds(str.__mul__, st.text(max_size=12), st.sampled_from([1, 1, 40, 400]))
steps = st.lists(texts | st.builds(Decision, st.sampled_from(Decided), texts, texts), max_size=4)
conversations = st.lists(st.builds(Turn, texts, steps.map(tuple)), max_size=12)


def missing(text):
    return [words[:20] for words in WORDS if words not in text]


def test_a_digest_has_each_decision_in_its_place():
    assert digest.response(DECIDED[0]) == 'The user answered "Which store?" with: QUINCE\n\nNoted.'
    assert digest.response(DECIDED[1]) == (
        f"The user approved this plan:\n\n````\n{PLAN}\n````\n\n"
        "- Asked to use Bash `git push -f`, which was refused\n\n"
        "The user refused `git push -f`."
    )
    assert DECIDED[0].answer == "Noted."


def test_decisions_outlast_the_turns_that_a_budget_leaves_out():
    text = digest.within([TALK[0], *DECIDED, *TALK], 8000)
    assert (missing(text), "turns left out" in text, "say-99" in text) == ([], True, True)
    assert "Turn 3: The user refused `git push -f`, and next said: Open a MANGO request." in text


def test_a_plan_that_cannot_fit_is_cut_before_a_short_answer_is():
    text = digest.within(DECIDED, 2000)
    assert (missing(text), "characters left out" in text) == ([PLAN[:20]], True)


def test_decisions_that_cannot_fit_are_counted():
    turns = [Turn("Ask.", (Decision(Decided.ANSWER, "Next?", f"fruit-{n}"),)) for n in range(100)]
    text = digest.within(turns, 1000)
    assert f"({100 - text.count('fruit-')} earlier decisions left out)" in text
    assert "fruit-99" in text


def test_a_brief_has_old_decisions_and_the_whole_of_a_long_plan():
    assert missing(brief.extracted([*DECIDED, *TALK], "")) == []
    long = Turn("Again.", (Decision(Decided.APPROVAL, words=PLAN * 20),))
    text = brief.extracted([*DECIDED, long, *TALK], "")
    assert (missing(text), PLAN * 20 in text) == ([], True)


def test_a_history_past_its_budget_makes_room_for_the_decisions():
    turns, cut, _ = portable([*DECIDED, *TALK], 16_000, mask=False)
    assert (missing(turns[0].prompt), 4 < cut < 104) == ([], True)


@given(conversations, st.integers(100, 20_000))
def test_decisions_never_break_a_budget(turns, budget):
    assert len(digest.within(turns, budget)) <= budget
    history = portable(turns, budget, mask=False).turns
    assert sum(len(turn.prompt) + len(turn.answer) for turn in history) <= budget


def test_decisions_are_masked_and_searched():
    call = Action(ActionKind.RUN, "Bash", "x" * 280 + f" {KEY}", REFUSED)
    turns = [Turn("Go.", (Decision(Decided.ANSWER, "Key?", f"FIG {KEY}"), call.refusal("KIWI")))]
    masked, count = secrets.mask_turns(turns)
    assert ("sk-ant" in digest.response(masked[0]), count) == (False, 1)
    assert passages.document(masked) == "Go.\nKey? FIG [masked]\nKIWI"


def test_an_agents_summary_is_not_given_as_the_users_words():
    turns = [Turn(SUMMARY_PROMPT, ("We built the parser.",))]
    assert "User:" not in "".join(digest.pieces(turns))
    assert "The agent summed up the earlier turns:\n\n> We built" in brief.extracted(turns, "")
