"""Make the pictures in docs/images from the real program: python scripts/screenshots.py [FOLDER]

It runs in the tests' throwaway account. The picture of a child has the real Claude Code from
`make agents` on a scripted model, and the others have the practice agent.
"""

import io
import re
import sys
from contextlib import closing
from pathlib import Path
from unittest import mock

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))

from forkmux.testing.scripted import Reply  # noqa: E402
from rig import World, namespaces  # noqa: E402

SIZE, WIDE = (100, 28), (132, 32)
THEME = TerminalTheme(
    (24, 26, 32),
    (220, 223, 228),
    [
        *((24, 26, 32), (235, 111, 120), (152, 205, 121), (229, 192, 123)),
        *((97, 175, 239), (198, 120, 221), (86, 192, 204), (220, 223, 228)),
    ],
    [(92, 99, 112)] * 8,
)
# Rich's own template loads a font from the network.
SVG = """<svg viewBox="0 0 {width} {height}"
  xmlns="http://www.w3.org/2000/svg" xml:space="preserve">
<style>
.{unique_id}-matrix {{ font-size: {char_height}px; line-height: {line_height}px;
  font-family: Menlo, "DejaVu Sans Mono", Consolas, monospace; }}
.{unique_id}-title {{ font: bold 18px sans-serif; }}
{styles}
</style>
<defs><clipPath id="{unique_id}-clip-terminal">
<rect width="{terminal_width}" height="{terminal_height}"/></clipPath>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" clip-path="url(#{unique_id}-clip-terminal)">
{backgrounds}<g class="{unique_id}-matrix">{matrix}</g></g>
</svg>
"""
UPLOAD = """def upload(file, server):
    for chunk in file.chunks():
        server.put(chunk)
"""
# What each entrant of the race does, told apart by its folder.
ATTEMPT = r"""case $PWD in
*practice-2-*)
     sed -i.old 's/server.put(chunk)/retry(server.put, chunk)/' upload.py
     echo 'Each chunk is retried.' ;;
*practice-3-*)
     echo 'CHUNK_SIZE = 64 * 1024' >> upload.py
     echo 'Chunks are smaller.' ;;
*)   printf '%s\n' 'def upload(file, server):' '    offset = server.received(file.id)' \
       '    for chunk in file.chunks(offset):' '        server.put(chunk)' > upload.py
     echo 'It resumes where the server got to.' ;;
esac
rm -f upload.py.old"""

OVERLAPPING = {
    "checksum": ("Verify each chunk with a checksum.", "Each chunk now carries a CRC."),
    "guide": ("Describe the upload limits for users.", "The README has the limits."),
}
TURNS = {
    "retry": ("Retry a chunk that fails.", "sed -i 's/put(/retry(/' upload.py", "It tries again."),
    "smaller": ("Make the chunks smaller.", "echo 'CHUNK_SIZE = 64' >> upload.py", "64 KB each."),
    "limits": ("Write down the limits.", "seq 12 > LIMITS.md", "They are in LIMITS.md."),
}
QUESTION, TASK = "Why do large uploads fail?", "retry a chunk that fails"
ANSWERS = {
    QUESTION: "The proxy drops a connection after 60 s, and upload.py never sends a chunk twice.",
    TASK: "A chunk that the proxy drops is now sent again.",
}


def child_beside_its_parent(world):
    world.project = world.repository("webapp")
    source = world.project / "upload.py"
    source.write_text(UPLOAD)
    edit = {"old_string": "server.put(chunk)", "new_string": "retry(server.put, chunk)"}
    calls = {QUESTION: ("Read", {}), TASK: ("Edit", edit)}

    def reply(request, setup):
        prompt = TASK if TASK in request.prompt else QUESTION
        if request.last.role == "tool":
            return Reply(say=ANSWERS[prompt])
        tool, arguments = calls[prompt]
        return Reply(tool=tool, arguments={"file_path": str(source), **arguments})

    (world.home / ".tmux.conf").write_text("set -g status off\n")
    world.install("claude")
    world.set_up()
    with mock.patch("forkmux.testing.scripted._reply_to", reply):
        parent = world.start("claude", "--permission-mode", "acceptEdits", size=WIDE)
        client = world.attach(size=WIDE)
        parent.ask(QUESTION)
        parent.enter(f"/child {TASK}")
        client.shows("sent again")
        world.chat(TASK.replace(" ", "-")).becomes("idle")
    parent.type("Meanwhile, what is a good chunk size?")
    client.shows("good chunk size?")
    yield "child", f"/child {TASK}", client


def set_scene(world):
    """Three projects, of which one has side quests, a race, and a fork that waits."""
    del world.env["PRACTICE_URL"]  # the practice agent then answers by itself
    (world.home / ".tmux.conf").write_text("set -g status-right ''\nset -g status-left-length 20\n")
    folders = {name: world.repository(f"projects/{name}") for name in ("webapp", "api", "blog")}
    world.repository("projects/scraper")
    (folders["webapp"] / "upload.py").write_text(UPLOAD)
    world.run("sh", "-c", "git add .; git commit -qm Upload", cwd=folders["webapp"])
    world.script("resumable", ATTEMPT)
    world.set_up()
    for name, folder in folders.items():
        world.forkmux("workspace", "add", name, folder, "--command", "practice")

    root = world.start(cwd=folders["webapp"], session="webapp", size=SIZE)
    world.tmux("rename-window", "-t", root.id, "webapp")
    root.enter("Why do large uploads fail?")
    root.shows("chunk size")
    api = world.start("practice", "--mode", "ask", cwd=folders["api"], session="api", size=SIZE)
    api.enter("Migrate the database. RUN: make migrate")
    api.becomes("waiting")
    return root


def branch_out(world, root):
    def quest(parent, excerpt, question):
        return world.fork("branch", parent, "--text", excerpt, "--ask", question)

    proxy = quest(root, "the proxy drops idle connections", "after how long?")
    quest(proxy, "keep-alive", "would that be enough?")
    quest(root, "the chunk size", "what is a good one?")
    world.forkmux("stop", "the-chunk-size")
    for row in world.conversations():
        world.forkmux("inbox", "--seen", row["id"])
    task = ("--prompt", "Make uploads resumable. RUN: resumable", "--check", "grep offset *.py")
    entrants = "practice,practice,practice"
    world.forkmux("race", root.id, "--to", entrants, "--name", "resume", *task, "--wait", code=None)


def overlap(world, root):
    """Two forks that change one file. Of all the answers so far, only theirs are unseen."""
    for row in world.conversations():
        world.forkmux("inbox", "--seen", row["id"])
    for name, (task, answer) in OVERLAPPING.items():
        world.script(name, f"seq {len(task)} >> README.md; echo '{answer}'")
        fork = world.fork("fork", root, "--name", name, "--prompt", f"{task} RUN: {name}")
        fork.shows(answer)
        fork.becomes("idle")


def go_on(world, root):
    """The root edits its own files, in three more turns."""
    for name, (task, command, answer) in TURNS.items():
        world.script(name, f"{command}; echo '{answer}'")
        root.enter(f"{task} RUN: {name}")
        root.shows(answer)
        root.becomes("idle")


def pictures(world):
    """Each one's name and title, while its terminal shows it."""
    root = set_scene(world)
    branch_out(world, root)
    world.forkmux("jump", root.id)
    client = world.attach("webapp", size=SIZE)
    root.tmux("copy-mode", "-t", root.id)
    for command in (["search-backward", "retries"], ["begin-selection"]):
        root.tmux("send-keys", "-X", "-t", root.id, *command)
    root.tmux("send-keys", "-X", "-N", "26", "-t", root.id, "cursor-right")
    client.prefix("B")
    client.shows("● selection")
    client.type("what would make them safe?")
    client.shows("them safe?")
    yield "branch", "prefix+B", client
    client.keys("Enter")
    client.shows("I remember")

    client.prefix("T")
    client.shows("Last answer")
    client.shows(re.compile("(?s)✓.*✗.*✗"))
    yield "tree", "prefix+T", client
    client.keys("Escape")

    overlap(world, root)
    dashboard = world.terminal("forkmux", size=SIZE)
    dashboard.shows("forks overlap")
    dashboard.shows("✗")
    dashboard.keys("w")
    dashboard.shows("also changes")
    dashboard.shows("$ checksum")
    yield "dashboard", "forkmux", dashboard

    review = world.terminal("forkmux", "review", "resume--practice", size=SIZE)
    review.shows("Says")
    review.press_until("Enter", "c comment")
    review.type("jjjcWhat if the server has lost the file?\r")
    review.shows("S send")
    yield "review", "forkmux review resume--practice", review

    compare = world.terminal("forkmux", "compare", "resume", "--view", size=SIZE)
    compare.shows("server.received")
    yield "compare", "forkmux compare resume --view", compare

    go_on(world, root)
    timeline = world.terminal("forkmux", "log", "webapp", "--browse", size=SIZE)
    timeline.shows("Prompt")
    timeline.keys("k")
    timeline.shows("+CHUNK_SIZE")
    yield "timeline", "forkmux log --browse", timeline


def as_svg(terminal, name, title):
    shown = terminal.tmux("capture-pane", "-p", "-e", "-N", "-t", terminal.id)
    width = int(terminal.get("pane_width"))
    console = Console(record=True, width=width, file=io.StringIO(), color_system="truecolor")
    console.print(Text.from_ansi(shown.removesuffix("\n")), no_wrap=True, crop=True)
    return console.export_svg(title=title, theme=THEME, code_format=SVG, unique_id=name)


def main(folder):
    namespaces.enter()
    for scene in (child_beside_its_parent, pictures):
        with closing(World()) as world:
            for name, title, terminal in scene(world):
                assert world.root.name not in terminal.screen(), terminal.screen()
                (folder / f"{name}.svg").write_text(as_svg(terminal, name, title))
                print(folder / f"{name}.svg")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else REPOSITORY / "docs/images")
