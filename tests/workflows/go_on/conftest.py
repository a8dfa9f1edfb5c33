import json

import pytest


@pytest.fixture
def accounts(world):
    """Two more accounts of the practice agent, `spare` and `third`. It writes the config."""
    world.env |= {"PRACTICE_KEY": "main", "SPARE_KEY": "spare", "THIRD_KEY": "third"}

    def provider(name):
        variables = f"PRACTICE_KEY=${name.upper()}_KEY PRACTICE_HOME={world.home}/.{name}"
        argv = f"env {variables} PRACTICE_URL={world.env['PRACTICE_URL']} practice"
        return f'[providers.{name}]\nargv = "{argv}"\nfamily = "practice"\n'

    def configure(on_limit=(), more=""):
        first = f"on_limit = {json.dumps(on_limit)}\n" if on_limit else ""
        world.configure(f"{first}{more}\n{provider('spare')}{provider('third')}")

    configure()
    return configure


@pytest.fixture
def chat(world, accounts):
    world.set_up()
    started = world.start()
    started.ask("remember the plum")
    return started
