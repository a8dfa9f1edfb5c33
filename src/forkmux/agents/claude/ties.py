"""What in a transcript would tie its copy to the parent, once Claude Code resumes that.

Claude Code starts scheduled jobs again, holds the copy to the goal, reports background tasks as
lost, and finds the plan by the `slug` of each record. It does all that from fields that the model
never sees. Only those are changed, since the API binds earlier reasoning to what the model saw.
"""

import re
from functools import cached_property
from pathlib import Path

from forkmux.agents import Handle
from forkmux.agents.claude.store import Store, own_slug
from forkmux.agents.kit import plans, records
from forkmux.model import prompts
from forkmux.system import files

# Keys of the result of a call that goes on afterwards: a job, a wake-up, a command, a monitor,
# and an agent or a workflow.
_LASTING = ("humanSchedule", "scheduledFor", "backgroundTaskId", "timeoutMs")
_LAUNCHED = ("async_launched", "remote_launched")
_MAY_LAST = [f'"{word}"'.encode() for word in _LASTING + _LAUNCHED]
_EDGE = 4000  # bytes at each end of a record that are searched. Between them is only output
_SAVED_OUTPUT = rb"([\w-]+)/tool-results/(\w[\w.-]*\w)"
_SAVED_BY_COMMAND = rb'"persistedOutputPath":"[^"]*?/' + _SAVED_OUTPUT + b'"'
# A compaction drops those results, and writes what still goes on into attachments.
_CARRIED = (b'"type":"session_cron_carry"', b'"type":"task_status"')
_ELSEWHERE = "stays with the original conversation"  # a status that it does not know is only shown


class Ties:
    """Give it each line of the copy. It then knows what to add, and which files to copy."""

    def __init__(self, store: Store, source: Handle, path: Path, size: int, new: Handle) -> None:
        self._store, self._source, self._path = store, source, path
        self._size, self._new = size, new
        self._slug = ""
        self._slug_fields = (b"", b"")  # the parent's, and the fork's
        self._had_jobs = False
        self._goal: records.Record = {}  # its last status
        # Each a conversation's id and a file name: all that are named, and those of its own calls.
        self._outputs: set[tuple[bytes, bytes]] = set()
        self._results: set[tuple[bytes, bytes]] = set()

    def cut(self, line: bytes) -> bytes:
        edges = line if len(line) <= 2 * _EDGE else line[:_EDGE] + b"\n" + line[-_EDGE:]
        if b"/tool-results/" in edges:
            self._note_outputs(edges)
        if b'"type":"goal_status"' in line[:400]:
            self._goal = records.inside(records.parse(line), "attachment") or self._goal
        if b'"slug":"' in edges:
            line = self._renamed(line)
        if b'"tool_result"' in line[:400] and any(mark in edges for mark in _MAY_LAST):
            line = self._without_lasting_result(line)
        if b'"attachment":{' in line[:400] and any(mark in line[:400] for mark in _CARRIED):
            line = self._without_carried_job(line)
        return line

    def _note_outputs(self, edges: bytes) -> None:
        """Any text can name a file. Only Claude Code's own fields show whose output it is."""
        for conversation, name in re.findall(_SAVED_OUTPUT, edges):
            self._outputs.add((conversation, name))
            if b'"tool_use_id":"%s"' % name.partition(b".")[0] in edges:
                self._results.add((conversation, name))
        self._results.update(re.findall(_SAVED_BY_COMMAND, edges))

    def _renamed(self, line: bytes) -> bytes:
        if not self._slug or line.rfind(self._slug_fields[0]) < 0:
            slug = records.name(records.parse(line).get("slug"))
            if not slug or "/" in slug:
                return line  # it is one of a tool's arguments, or no file's name
            self._slug, own = slug, own_slug(slug, self._new.id)
            self._slug_fields = (f'"slug":"{slug}"'.encode(), f'"slug":"{own}"'.encode())
        before, found, after = line.rpartition(self._slug_fields[0])
        return before + self._slug_fields[1] + after if found else line

    def _without_lasting_result(self, line: bytes) -> bytes:
        record = records.parse(line)
        result = record.get("toolUseResult")
        if not isinstance(result, dict):
            return line
        if result.keys().isdisjoint(_LASTING) and result.get("status") not in _LAUNCHED:
            return line
        self._had_jobs = True
        del record["toolUseResult"]
        return records.line(record)

    def _without_carried_job(self, line: bytes) -> bytes:
        record = records.parse(line)
        attachment = records.inside(record, "attachment")
        if attachment.get("type") == "session_cron_carry":
            self._had_jobs |= bool(attachment.get("tasks") or attachment.get("wakeup"))
            record["attachment"] = {"type": "session_cron_carry", "tasks": []}
        elif attachment.get("status") in ("pending", "running"):
            self._had_jobs = True
            if "rendered" not in record:  # the model's text is made from the status
                return line
            attachment["status"] = _ELSEWHERE
        else:
            return line
        return records.line(record)

    def goal_cleared(self) -> records.Record | None:
        """What `/goal clear` records. Even a goal that was met may be live, behind a rewind."""
        if not self._goal:
            return None
        condition = self._goal.get("condition", "")
        return {"type": "goal_status", "met": True, "sentinel": True, "condition": condition}

    def notes(self) -> list[str]:
        notes = []
        if self._had_jobs:
            notes.append(prompts.JOBS_STAY)
        if self._goal and not self._goal.get("met"):
            notes.append(prompts.GOAL_STAYS)
        if self._saved_outputs():
            notes.append(prompts.OUTPUTS_COPIED.format(folder=self._output_folder()))
        if self.plans:
            notes.append(prompts.PLAN_COPIED.format(parents=self.plans[0], own=self.plans[1]))
        return notes

    @cached_property
    def plans(self) -> tuple[Path, Path] | None:
        """The parent's plan file and the fork's, if there is one or the model was told of one."""
        if not self._slug:
            return None
        found = records.from_end(self._path, b'"planFilePath":"', self._size)
        paths = (records.inside(record, "attachment").get("planFilePath") for record in found)
        named = next(filter(None, map(records.name, paths)), "")
        folder = Path(named).parent if named else self._store.plans
        if not named and not (folder / f"{self._slug}.md").exists():
            return None
        own = folder
        # `plansDirectory` puts them in the project, and a worktree has that folder of its own.
        if folder != self._store.plans and folder.is_relative_to(self._source.cwd):
            own = Path(self._new.cwd, folder.relative_to(self._source.cwd))
        return folder / f"{self._slug}.md", own / f"{own_slug(self._slug, self._new.id)}.md"

    def copy_files(self) -> None:
        for output in self._saved_outputs():
            if output.is_dir():
                import shutil

                shutil.copytree(output, self._output_folder() / output.name, dirs_exist_ok=True)
            else:
                files.copy(output, self._output_folder() / output.name)
        if not self.plans:
            return
        parents, own = self.plans
        if own.parent != self._store.plans:
            plans.make_copy(self._new.id, parents, own)
        elif parents.is_file():
            files.copy(parents, own)

    def _output_folder(self) -> Path:
        return self._store.place_for(self._new).with_suffix("") / "tool-results"

    def _saved_outputs(self) -> list[Path]:
        """The parent has its own and its copies. Claude Code's own forks get no copies."""
        found = []
        for conversation, name in sorted(self._outputs):
            file = f"tool-results/{name.decode()}"
            if (own := self._path.with_suffix("") / file).exists():
                found.append(own)
            elif (conversation, name) in self._results:
                found += self._store.home.glob(f"projects/*/{conversation.decode()}/{file}")
        return found
