"""Opening a tmux popup. A key's whole delay starts here, so this imports nothing but `os`."""

import os


def show(
    argv: list[str], *, pane: str, client: str, width: int, height: int, tmux: str = "tmux"
) -> str:
    """Run a program over a client's screen, to its end. Returns tmux's complaint, if it has one.

    Sizes are percentages, as tmux refuses a popup that is larger than the client.
    """
    size = ["-w", f"{width}%", "-h", f"{height}%"]
    command = [tmux, "display-popup", "-E", "-c", client, "-t", pane, "-d", "/", *size, *argv]
    reader, writer = os.pipe()
    streams = [(os.POSIX_SPAWN_DUP2, writer, stream) for stream in (1, 2)]
    pid = os.posix_spawnp(tmux, command, os.environ, file_actions=streams)
    os.close(writer)
    with open(reader, "rb") as printed:
        complaint = printed.read()
    os.waitpid(pid, 0)
    return complaint.decode(errors="replace").strip()
