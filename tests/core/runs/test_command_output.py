"""`read` on a `--cmd` child."""

from rig import eventually


def test_its_last_output_is_read_while_it_runs_and_after_it_has_ended(world, root):
    command = "seq 500; echo; echo '[b] done'; read line; echo \"got $line\"; exit 3"
    child = world.fork("child", root, "--name", "job", "--cmd", command)
    child.shows("done")
    assert world.forkmux("read", "job").out.endswith("499\n500\n\n[b] done\n")

    child.type("it\n")
    eventually(lambda: world.conversation("job")["status"] == "failed")
    result = world.forkmux("read", "job", "--json")
    assert result.json["turns"] == [{"prompt": command, "answer": result.json["answer"]}]
    assert result.json["answer"].endswith("done\nit\ngot it")
    assert (len(result.json["answer"].split("\n")), "with code 3" in result.err) == (200, True)


def test_the_output_of_one_that_was_stopped_is_kept_without_its_secrets(world, root):
    key = "sk-ant-" + "a1B2" * 10
    (world.project / "key").write_text(key)
    world.fork("child", root, "--name", "job", "--cmd", "cat key; echo; cat").shows("sk-ant")
    world.forkmux("stop", "job")
    assert world.forkmux("read", "job").out == "[masked]\n"
    world.forkmux("rm", "job", "--yes", "--purge")
    assert not list(world.state.rglob("output.txt"))


def test_no_output_and_lost_output_are_told_apart(world, root):
    child = world.fork("child", root, "--name", "job", "--cmd", "cat")
    assert "job has printed nothing" in world.forkmux("read", "job").err
    world.tmux("kill-pane", "-t", child.id)
    eventually(lambda: world.conversation("job")["status"] == "closed")
    assert "went with its pane" in world.forkmux("read", "job", code=None).err
