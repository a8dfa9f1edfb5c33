import shutil

import pytest

from forkmux.model.conversation import Conversation

LOADERS = {
    "bash": (".bashrc", 'eval "$(forkmux completion bash)"'),
    "zsh": (".zshrc", 'autoload -U compinit; compinit -u; eval "$(forkmux completion zsh)"'),
    "fish": (
        ".config/fish/config.fish",
        "set -g fish_autosuggestion_enabled 0; forkmux completion fish | source",
    ),
}


@pytest.mark.parametrize("shell", LOADERS)
def test_tab_completes_verbs_flags_and_names_for_all_three_programs(world, app, put, shell):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    for name in ("api-docs", "a$(touch ran)"):
        app.conversations.add(Conversation(name, name, "practice", None, "/", 0))
    file, loader = LOADERS[shell]
    put(file, f"{loader}; echo loaded\n")
    (world.home / ".local/share/fish/generated_completions").mkdir(parents=True)
    terminal = world.terminal(program, size=(150, 24))
    terminal.shows("loaded")
    for typed, whole in [
        ("forkmux doc", "forkmux doctor"),
        ("forkmux setup --uni", "forkmux setup --uninstall"),
        ("forkmux jump a", "forkmux jump api-docs"),
        ("child --prompt-f", "child --prompt-file"),
        ("childmux gem", "childmux gemini"),
    ]:
        terminal.type(f"{typed}\t")
        terminal.shows(whole)
        terminal.keys("C-u")
    assert not (world.project / "ran").exists()
