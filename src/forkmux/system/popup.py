"""Opening a tmux popup. A key's whole delay starts here, so this imports nothing but `os`."""

import os


def show(argv: list[str], pane: str, client: str, size: tuple[int, int]) -> None:
    """Run a program over a client's screen, to its end.

    The width and height are percentages, as tmux refuses a popup that is larger than the client.
    """
    width, height = size
    command = ["display-popup", "-E", "-c", client, "-t", pane, "-d", "/"]
    command += ["-w", f"{width}%", "-h", f"{height}%", *argv]
    if complaint := _complaint_of("tmux", command):
        from forkmux.system import tmux

        server = tmux.current()
        server.sessions()  # which finds out if the tmux on PATH is too old for this server
        if server.program == "tmux" or (complaint := _complaint_of(server.program, command)):
            raise tmux.TmuxError(complaint)


def _complaint_of(tmux: str, command: list[str]) -> str:
    reader, writer = os.pipe()
    streams = [(os.POSIX_SPAWN_DUP2, writer, stream) for stream in (1, 2)]
    pid = os.posix_spawnp(tmux, [tmux, *command], os.environ, file_actions=streams)
    os.close(writer)
    with open(reader, "rb") as printed:
        complaint = printed.read()
    os.waitpid(pid, 0)
    return complaint.decode(errors="replace").strip()
