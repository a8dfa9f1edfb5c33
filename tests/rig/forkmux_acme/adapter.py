"""The adapter for Acme."""

from forkmux.agents import Adapter, Handle, Home, Part, parts
from forkmux.agents.base import Launch, Observation
from forkmux.agents.kit import records
from forkmux.agents.kit.flags import FlagTable
from forkmux.agents.kit.reading import OpenTurn, finished
from forkmux.agents.kit.stores import FileStore
from forkmux.agents.kit.terminal import DraftKeys, PasteInput
from forkmux.model.conversation import Permission, Settings, Status
from forkmux.system.files import new_uuid

MODES = {level.word: level for level in Permission}


def state_of(home, instance):
    return records.load(home / f"live/{instance.process.pid}.json") if instance else {}


class Launcher(Part, parts.Launcher):
    def launch(self, request):
        conversation = request.id or new_uuid()
        argv = self.agent.command_for(request.settings)
        return Launch([*argv, "--resume" if request.id else "--id", conversation], conversation)


class Observer(Part, parts.Observer, parts.SettingsReader):
    def observe(self, instance):
        if state := state_of(self.home, instance):
            return Observation(state["id"], Status(state["status"]), state["cwd"])
        return Observation(None, Status.UNKNOWN, instance.process.cwd() or "/", starting=True)

    def current(self, handle, instance):
        state = state_of(self.home, instance)
        return Settings(state.get("model"), MODES.get(state.get("mode")))


class Input(PasteInput):
    draft_keys = DraftKeys(aside="\x13", back="\x13", advice="press Ctrl+S", erase="\x15")

    def draft(self, instance):
        return state_of(self.home, instance).get("draft")


class Store(FileStore, parts.Writer):
    def transcripts(self):
        return self.home.glob("conversations/*.jsonl")

    def place_for(self, handle):
        return self.home / f"conversations/{handle.id}.jsonl"

    def locate(self, handle):
        return path if (path := self.place_for(handle)).exists() else None

    def identify(self, path):
        header = records.parse(next(records.lines(path), b""))
        return Handle(path.stem, header["cwd"]) if "cwd" in header else None

    def read_file(self, path):
        if not self.identify(path):
            return None
        turns = []
        for record in map(records.parse, records.lines(path)):
            if record.get("role") == "user":
                turns.append(OpenTurn(record["text"], None, record.get("time")))
            elif record.get("role") == "assistant":
                turns[-1].steps.append(record["text"])
        return finished(turns)

    def fork(self, source, new, keep):
        _, *said = filter(None, map(records.parse, records.lines(self.require(source))))
        starts = [index for index, record in enumerate(said) if record["role"] == "user"]
        if keep is not None and keep < len(starts):
            said = said[: starts[keep]]
        return self.write(said, new)

    def create(self, turns, new):
        said = []
        for turn in turns:
            said.append({"role": "user", "text": turn.prompt})
            said.append({"role": "assistant", "text": turn.answer})
        return self.write(said, new)

    def write(self, said, new):
        header = {"role": "header", "text": "", "cwd": new.cwd}
        note = [{"role": "system", "text": new.note}] if new.note else []
        lines = map(records.line, [header, *said, *note])
        return self.save(Handle(new_uuid(), new.cwd), new, lines)


ADAPTER = Adapter(
    home=Home("ACME_HOME", ".acme"),
    flags=FlagTable(
        values=("--id", "--resume", "--model", "--mode"),
        modes=("--mode",),
        levels={level: ("--mode", mode) for mode, level in MODES.items()},
    ),
    launcher=Launcher,
    observer=Observer,
    settings=Observer,
    input=Input,
    history=Store,
    writer=Store,
    archive=Store,
)
