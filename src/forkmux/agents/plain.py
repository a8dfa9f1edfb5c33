"""Any CLI with no adapter. It starts fresh, with the prompt as an argument."""

from forkmux.agents.base import LONGEST_ARGUMENT, Agent, Launch, LaunchRequest
from forkmux.model.errors import Unsupported


class Plain(Agent):
    def launch(self, request: LaunchRequest) -> Launch:
        if request.prompt is None:
            return Launch(self.command, None)
        return Launch([*self.command, *self.prompt_arguments(request.prompt)], None, took_text=True)

    def prompt_arguments(self, prompt: str) -> list[str]:
        if len(prompt.encode()) > LONGEST_ARGUMENT:
            raise Unsupported(
                f"{self.name} takes its prompt as an argument, and this one is over 100 KB.",
                "Save it in a file, and ask the agent to read that.",
            )
        # Not every program knows `--`, but none reads a flag behind a space.
        return [f" {prompt}" if prompt.startswith("-") else prompt]
