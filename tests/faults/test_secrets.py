"""A secret in the environment ends up in no argv, database, log or leftover file."""

import threading

from forkmux.model import verbs
from rig import eventually
from rig.mcp_client import Client
from rig.repositories import write

SECRET = "plain-looking-but-secret"


def test_a_planted_secret_is_found_nowhere_after_every_command(world, github):
    world.env |= {"PRACTICE_KEY": SECRET, "DEPLOY_TOKEN": SECRET, "ANTHROPIC_API_KEY": SECRET}
    terminal = world.terminal("childmux", "practice")
    root = world.chat(eventually(lambda: [row for row in world.conversations() if row["pane"]])[0])
    root.ready().ask("remember the plum")
    seen, done, used = [], threading.Event(), {"run"}

    def watch():
        while not done.wait(0.02):
            seen.extend(world.commands())

    def use(verb, *arguments, code=0):
        used.add(verb)
        result = world.forkmux(verb, *arguments, code=code)
        assert SECRET not in result.out + result.err

    threading.Thread(target=watch, daemon=True).start()
    use("setup", "--yes")
    use("child", "--from", root.id, "--name", "kid", "--wait", "task")
    use("child", "--from", root.id, "--cmd", "echo $DEPLOY_TOKEN; exit 1", code=1)
    use("branch", root.id, "--name", "quest", "--text", "plum", "--context", "brief")
    use("fork", root.id, "--name", "side", "--wait", "--prompt", "RUN: echo text > new")
    use("race", root.id, "--to=practice,practice", "--name=r", "--prompt=go", "--check=true")
    use("wait", "r--practice", "r--practice-2")
    use("compare", "r")
    use("pick", "r--practice", "--yes")
    use("review", "side", "--comment", "new:1", "why this?")
    for verb in ("diff", "sync", "return", "apply", "tree", "read", "digest", "brief", "jump"):
        use(verb, "side")
    use("usage")
    use("log", "side")
    use("blame", "new:1")
    use("bisect", "side", "--check", "! test -e new")
    use("rewind", "side", "--at", "1", "--yes")
    use("undo")
    use("init", "--yes")
    serve = "exec python -m http.server $FORKMUX_PORT"
    write(
        world.project, {".forkmux.toml": f'[worktree]\nsetup="true"\ncheck="true"\ndev="{serve}"'}
    )
    use("trust", "--yes")
    use("new", "fresh", "--to", "practice", "--wait", "--prompt", "RUN: touch fresh")
    for verb in ("path", "check", "dev"):
        use(verb, "fresh")
    use("exec", "fresh", "true")
    use("land", "fresh", "--pr", "--yes")
    use("clean", "--yes")
    use("send", "quest", "hello")
    use("inbox", "--json")
    use("inbox", "--seen", "quest")
    use("wait", "quest")
    quest = world.chat("quest")
    quest.keys("C-u")  # its excerpt is still in the input box
    eventually(lambda: quest.draft() == "", quest.screen)
    use("continue", "quest", "--to", "practice", "--model", "expert", "--name", "heir")
    use("untie", "kid")
    use("rename", "kid", "goat")
    use("stop", "goat")
    use("rm", "side", "--yes")
    world.script("harness", "echo ready; sleep 600")
    use("provider", "add", "mine", "--argv", "env ITS_KEY=$DEPLOY_TOKEN harness")
    use("child", "--from", root.id, "--to", "mine", "task")
    use("workspace", "add", "web", world.project)
    use("search", "plum")
    use("setup", "--yes", "--mcp")
    use("mcp")  # which ends with its input
    client = Client(world).alone()
    client.call("fork", ref="heir", kind="branch", name="by-tool")
    use("stop", "by-tool")
    client.close()
    assert SECRET not in str(client.heard)
    use("host", "list")  # tests/hosts plants secrets for a real one
    use("completion", "bash")
    for verb in ("undo", "ls", "status", "next", "doctor", "import", "demo"):
        use(verb, code=None)
    terminal.close()
    world.tmux("kill-server")
    eventually(lambda: not world.processes())
    use("restore")
    assert world.chat("heir").ask("still me?").headers["key"] == SECRET
    done.set()

    assert set(verbs.NAMES) - used == {"update"}  # it needs the network
    assert any("forkmux.runtime.supervisor" in line for line in seen)
    assert [line for line in seen if SECRET in line] == []
    files = [path for path in world.root.rglob("*") if path.is_file() and not path.is_symlink()]
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []
