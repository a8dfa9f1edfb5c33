"""Any CLI with no adapter. It starts fresh, with the prompt as an argument."""

from forkmux.agents import Adapter, Part, base, parts
from forkmux.model import Unsupported


class PlainLauncher(Part, parts.Launcher):
    def launch(self, request: base.LaunchRequest) -> base.Launch:
        prompt, flag = request.prompt, self.agent.prompt_flag or ""
        if prompt is None:
            return base.Launch(self.agent.command, None)
        if len(prompt.encode()) > base.LONGEST_ARGUMENT:
            raise Unsupported(
                f"{self.agent.name} takes its prompt as an argument, and this one is over 100 KB.",
                "Save it in a file, and ask the agent to read that.",
            )
        if flag.endswith("="):
            words = [flag + prompt]
        else:  # not every program knows `--`, but none reads a flag behind a space
            words = [*flag.split(), f" {prompt}" if prompt.startswith("-") else prompt]
        return base.Launch([*self.agent.command, *words], None, took_text=True)


ADAPTER = Adapter(PlainLauncher)
