import shutil
from pathlib import Path

from forkmux.system.probe import probe
from rig import eventually


def test_a_daemon_that_goes_on_writing_in_its_folder_is_no_failure(world, app):
    stop = world.root / "stop"
    writer = f"until [ -e {stop} ]; do i=$((i + 1)); true > file$i; done; rm {stop}"
    program = world.script("harness", f"(setsid sh -c '{writer}' 2>/dev/null &); pwd; sleep 600")
    try:
        tried = probe([str(program)], world.env, still=0.3, longest=30)
    finally:
        stop.touch()
        eventually(lambda: not stop.exists())
    assert tried.exit_code is None
    assert Path(tried.screen).name.startswith("forkmux-")
    shutil.rmtree(tried.screen, ignore_errors=True)
