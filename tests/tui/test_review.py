import re
from pathlib import Path

import pytest

from forkmux.tui.review import keys
from rig import eventually
from rig.opinions import answering
from rig.repositories import commit, edit, landed_changes, read, state, trusted, write

APP = "src/app.py"


@pytest.fixture
def side(world, project, root):
    """The folder of a fork with two hunks in one file, and a new file outside its lane."""
    task = "--prompt", "mend the [b]walrus", "--lane", "src/"
    folder = Path(world.fork("fork", root, "--name", "side", *task).row["cwd"])
    world.forkmux("wait", "side")
    edit(folder, APP, "line 2", "line two")
    edit(folder, APP, "line 19", "line nineteen")
    write(folder, {"zebra.py": "def stripes():\n    return 7\n"})
    return folder


@pytest.fixture
def view(side, screen):
    opened = screen("review", "side", size=(80, 24))
    opened.shows("line two")
    return opened


def comments(world, name="side"):
    found = world.forkmux("review", name, "--json").json["comments"]
    return [(c["path"], c["side"], c["line"], c["end_line"], c["text"]) for c in found]


def styled(view, code, text):
    """Wait for text that comes right after this SGR code."""
    pattern = re.compile(rf"\x1b\[(\d+;)*{code}(;\d+)*m(\x1b\[[\d;]*m)*{re.escape(text)}")
    eventually(lambda: pattern.search(view.screen("-e")), lambda: view.screen("-e"))


def test_it_shows_the_task_the_strays_and_the_diff_in_colour(world, side, screen):
    trusted(world, 'check = "echo too few stripes; false"')
    view = screen("review", "side", size=(80, 24))
    view.shows(re.compile(r"side  idle  2 files, \+4 -2  not checked"))
    view.shows(re.compile(r"Task  mend the \[b\]walrus *\n Says  ECHO: mend"))
    view.shows("Outside its lane: zebra.py")
    styled(view, 7, "two")
    view.keys("s")
    view.shows(re.compile(r"3 - line 2 +│ 3 \+ line two"))
    view.keys("s", "z", "Enter")
    view.shows("line 9")
    view.keys("J")
    styled(view, 35, "def")
    view.keys("t")
    view.shows("│ too few stripes")  # in the log, and not yet in the line of progress
    view.escape("too few stripes")
    view.shows("check failed (exit 1)")
    view.keys("q")
    assert view.exit_code() == 0


def test_a_comment_is_saved_as_it_is_typed(world, view):
    view.type("/line two\rchalf a thou")
    eventually(lambda: comments(world) == [(APP, "new", 3, 3, "half a thou")], view.screen)
    view.close()
    assert comments(world) == [(APP, "new", 3, 3, "half a thou")]


def test_comments_on_lines_ranges_files_and_all_are_edited_and_deleted(world, view):
    view.type("cthe file\rCall of it\r")
    view.shows("2 comments to send")
    view.type("/line 2\rcwhy remove it?\r")
    # An answer to the last comment would clear the line that says they were sent.
    view.type("/line 5\rV]jjcover the gap\x0aand HOLD\r")
    view.shows("4 comments to send")
    assert comments(world) == [
        (None, "new", None, None, "all of it"),
        (APP, "new", None, None, "the file"),
        (APP, "old", 3, 3, "why remove it?"),
        (APP, "new", 6, 18, "over the gap\nand HOLD"),
    ]
    view.type("}{c, really\r{x")
    view.shows("3 comments to send")
    assert [text for *_, text in comments(world)][:2] == ["all of it", "why remove it?, really"]
    view.type("yS")
    prompt = world.request("I reviewed").prompt
    assert "the file" in prompt
    assert "".join(f"line {number}\n" for number in range(5, 18)) in prompt
    view.shows("It has 4 comments.")


def test_keys_typed_before_the_first_frame_make_the_same_comment(world, side, screen):
    view = screen("review", "side")
    view.type("cAsk why")
    eventually(lambda: comments(world) == [(APP, "new", None, None, "Ask why")], view.screen)


def test_a_comment_that_is_cleared_or_made_too_long_is_not_lost(world, view):
    view.type("/line two\rcmend\rjc\x15\r")
    view.shows("y brings it back")
    view.type("y")
    view.shows("1 comment to send")
    view.type("}c\x1b[200~" + "x" * 2000 + "\x1b[201~")
    for _ in range(10):
        view.type("\x1b[200~" + "x" * 2000 + "\x1b[201~")
    view.shows("Not saved.")
    view.escape("Comment on")
    assert comments(world) == [(APP, "new", 3, 3, "mend" + "x" * 18_000)]


def test_what_is_sent_has_the_lines_as_they_are_and_counts_what_a_script_added(world, side, view):
    view.type("/line two\rcmend\r/line 19\rVkcwhy remove it?\r")
    view.shows("2 comments to send")
    write(side, {APP: "a new top\n" + read(side)[APP]})
    world.forkmux("review", "side", "--comment", "zebra.py:1", "and HOLD")
    view.keys("S")
    view.shows("It has 3 comments.")
    prompt = world.request("I reviewed").prompt
    assert f"{APP}:4\n```\nline two" in prompt
    assert f"{APP}:19-20 (lines that you removed, by their old numbers)\n```\nline 18" in prompt
    assert "+a new top" in world.forkmux("diff", "side", "--since-review").out


def test_a_comment_on_what_a_fix_removed_keeps_its_number_in_the_whole_change(world, side, screen):
    write(side, {APP: "a\nb\n" + read(side)[APP]})
    world.forkmux("review", "side", "--viewed", APP)
    edit(side, APP, "line nineteen", "line XIX")
    view = screen("review", "side")
    view.shows("since your review")
    view.type("vKv/nineteen\rcit was better\r")  # a mark that is taken back leaves the older one
    view.shows("1 comment to send")
    (comment,) = world.forkmux("review", "side", "--json").json["comments"]
    assert [comment[key] for key in ("side", "line", "outdated")] == ["old", 22, False]
    assert "line two" not in world.forkmux("diff", "side", "--since-review").out


def test_between_two_hunks_there_is_nothing_to_apply(view):
    view.keys("z", "Enter")
    view.shows("line 9")
    view.type("jjjjjjjjjja")
    view.shows("There is nothing to apply here.")


def test_after_the_agents_turn_only_the_fix_shows_and_its_hunk_can_be_applied(world, view):
    fix = f"sed -i.log s/nineteen/XIX/ {APP}"
    view.type(f"/nineteen\rcRUN: {fix}\rS")
    view.shows(re.compile(r"since your review +1 file, \+1 -1"))
    view.shows(re.compile(r"(?s)- line nineteen.*\+ line XIX.*you, line 20, sent, outdated"))
    assert "line two" not in view.screen()

    before = state(world, world.project)
    view.type("/XIX\ra")
    view.shows("Apply 1 hunk of side to its parent?")
    view.keys("y")
    view.shows("Applied 1 file, +1 -1.")
    assert read(world.project)[APP] == before[0][APP].replace("line 19", "line XIX")
    view.shows(re.compile(r"side  idle  2 files, \+3 -1"))
    assert "XIX" not in world.forkmux("diff", "side", "--since-review").out
    view.keys("u")
    view.shows("Undo the apply of side?")
    view.keys("y")
    view.shows("2 files, +4 -2")
    assert state(world, world.project) == before


def test_a_fix_that_is_made_before_the_sending_has_ended_shows_by_itself(world, view):
    stall = "until [ -e ~/sent ]; do sleep .1; done"
    world.wrap_tmux(f'$real "$@" || exit; case "$*" in *paste-buffer*015*) {stall};; esac')
    fix = f"until [ -e ~/fix ]; do sleep .1; done; sed -i s/nineteen/XIX/ {APP}"
    view.type(f"/nineteen\rcRUN: {fix}\rS")
    view.shows("side  busy")
    (world.home / "fix").touch()
    view.shows(re.compile(r"(?s)side  idle.*Sending to side"))
    (world.home / "sent").touch()
    view.shows(re.compile(r"since your review +1 file, \+1 -1"))


def test_chosen_files_and_hunks_are_applied_together_and_then_all_is_landed(world, side, view):
    view.type("] J ")
    view.shows("2 hunks chosen")
    view.keys("a")
    view.shows("Apply 1 file and 1 hunk of side")
    view.keys("y")
    view.shows("1 file, +1 -1")
    applied = read(world.project)
    assert ("two" in applied[APP], "nineteen" in applied[APP], "zebra.py" in applied) == (1, 0, 1)
    view.keys("L")
    view.shows("Land side")
    view.keys("Enter")
    view.shows("are left out")
    view.keys("Enter")
    view.shows("Landed")
    assert landed_changes(world) == {name: read(side)[name] for name in (APP, "zebra.py")}


def test_apply_all_takes_only_what_was_shown(world, side, view):
    write(side, {"unseen.txt": "never shown\n"})
    view.keys("A")
    view.shows("Apply all the work")
    view.keys("y")
    view.shows("never shown")
    assert {"zebra.py", "unseen.txt"} & set(read(world.project)) == {"zebra.py"}
    view.keys("A")
    view.shows("Apply all the work")
    view.keys("y")
    view.shows("It has no work since it was forked or last applied.")
    for command in keys.COMMANDS.values():  # none may crash with nothing to act on
        if command.group is keys.Group.MOVING and command.keys.split()[0] not in (
            "q",
            "escape",
            "/",
        ):
            view.keys(command.keys.split()[0].replace("page", "Page"))
    view.type("Vvxysz?")
    view.shows("Commenting")


def test_a_fork_that_is_deleted_meanwhile_is_said_to_be(world, view):
    world.forkmux("rm", "side", "--yes")
    view.press_until("R", "side has been deleted.")


def test_a_wide_screen_with_no_files_says_so_in_full(world, root, screen):
    world.fork("fork", root, "--name", "side")
    screen("review", "side", size=(120, 40)).shows("no work since it was forked or last applied.")


def test_viewed_files_are_remembered_until_they_change(world, side, view, screen):
    view.keys("v")
    view.shows(re.compile(r"(?s)1 of 2 viewed.*✓ M src/app.py.*def stripes"))
    again = screen("review", "side")
    again.shows("1 of 2 viewed")
    edit(side, APP, "line 10", "line ten")
    later = screen("review", "side")
    later.shows(re.compile(r"(?s)since your review.*0 of 2 viewed.*line ten"))
    assert "line two" not in later.screen()
    later.keys("r")
    later.shows("line two")


def test_the_mouse_chooses_a_file_and_a_range(world, view):
    view.shows("Outside its lane")  # that line moves the others down
    view.click_on("A zebra.py")
    view.shows("return 7")
    row = next(y for y, line in enumerate(view.screen().split("\n"), 1) if "def stripes" in line)
    view.type(f"\x1b[<0;20;{row}M\x1b[<32;20;{row + 1}M\x1b[<0;20;{row + 1}m")
    view.shows("V range")
    view.type("cdragged\r")
    eventually(lambda: comments(world) == [("zebra.py", "new", 1, 2, "dragged")], view.screen)
    view.click_on("return 7", times=2)
    view.shows("Comment on zebra.py:2 ")


@pytest.mark.parametrize(
    ("editor", "arguments"), [("vi", "+20 {}"), ("code --wait", "--wait --goto {}:20")]
)
def test_the_editor_opens_at_the_line_and_its_edit_shows(world, side, screen, editor, arguments):
    world.script(editor.split()[0], f'echo "$@" > ~/called; sed -i s/nineteen/edited/ {side}/{APP}')
    view = screen("review", "side", env=[f"EDITOR={editor}"])
    view.shows("line two")
    view.type("/nineteen\re")
    view.shows("line edited")
    assert (world.home / "called").read_text().strip() == arguments.format(side / APP)


def test_findings_arrive_as_drafts_to_keep_or_drop(world, view, monkeypatch):
    answering(monkeypatch, f"{APP}:3: Spell it as a digit.\nzebra.py:2: Why seven?")
    view.keys("o")
    view.shows("Second opinion")
    view.keys("Enter")
    view.shows("side--review left 2 draft comments.")
    view.shows("practice, line 3, draft")
    view.type("}y}xS")
    prompt = world.request("I reviewed").prompt
    assert ("Spell it" in prompt, "Why seven" in prompt) == (True, False)


def test_whatever_a_file_holds_shows_as_text(world, root, screen):
    long_line = "a, " * 3000 + "{}" + ", a" * 400 + "\n"
    old = {"1.png": b"\0", "2.txt": "a\r\nb\r\n", "3.txt": "a\n", "4.js": long_line.format("old")}
    write(world.project, old | {"5.txt": "moved\n" * 9})
    commit(world, world.project)
    new = {
        "1.png": b"\0\1",
        "2.txt": "a\r\nc\r\n",
        "3.txt": "a\r\n",
        "4.js": long_line.format("needle"),
    }
    odd = "[/b]\x1b]2;stolen\x07\x1b[2J 你好\t#{pid}\u202e".encode() + b"\xff"
    write(world.project, new | {"5.txt": None, "5b.txt": "moved\n" * 9, "6[/b]\x1b\n.md": odd})
    view = screen("review", root.id, size=(80, 24))
    view.shows("uncommitted  6 files")
    view.shows("Not shown, as it is binary")
    for shown in (r"\+ c +│", r"\+ a␍", r"(a, ){9}", r"Renamed from 5.txt"):
        view.keys("j")
        view.shows(re.compile(shown))
    view.keys("j")
    view.shows(re.compile(r"\[/b\]␛\]2;stolen␇␛\[2J 你好 +#\{pid\}�� \(no newline"))
    view.shows("6[/b]␛␊.md")
    view.type("/md\rjjcodd\r/needle\r")
    view.shows("needle")
    view.type("Sa")
    view.shows("has no worktree")
    assert "[/b]␛]2;stolen" in world.request("I reviewed").prompt
    assert view.get("pane_title") != "stolen"


def test_a_long_file_is_whole_for_a_key_that_comes_at_once(world, side, screen):
    write(side, {"zebra.py": "".join(f"stripe_{number} = 1\n" for number in range(1, 20_001))})
    view = screen("review", "side")
    view.shows("line two")
    view.type("J\rGcthe last\r")
    view.shows("stripe_20000")
    last = "zebra.py", "new", 20_000, 20_000, "the last"
    eventually(lambda: comments(world) == [last], view.screen)


def test_an_entrant_is_reviewed_from_its_race(world, root, screen):
    task = "RUN: echo $PWD > answer.txt"
    world.forkmux("race", root.id, "--to", "practice,practice", "--name", "try", "--prompt", task)
    world.forkmux("wait", "try--practice", "try--practice-2")
    view = screen("compare", "try", "--view")
    view.shows("answer.txt")
    view.keys("j", "v")
    view.shows("0 of 1 viewed")
    view.type("]jcshorter HOLD\rS")
    assert "try--practice-2" in world.request("shorter").prompt
    view.shows("Sent to try--practice-2.")
    view.keys("q")
    view.shows("Race try")
