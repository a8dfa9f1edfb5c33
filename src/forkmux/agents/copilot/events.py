"""Reading events.jsonl, in which Copilot CLI records all that happens in a session."""

import re
from collections.abc import Iterator
from pathlib import Path

from forkmux.agents.copilot import words
from forkmux.agents.kit import reading, records
from forkmux.agents.kit.records import Record, inside, string
from forkmux.model import UnknownForm
from forkmux.model.turns import NO_PROMPT, REFUSED, Decided, Decision, Turn, TurnError, Usage
from forkmux.system import files

_TOOLS = reading.Tools(
    run=("bash", "powershell"),
    read=("view",),
    edit=("create", "edit"),
    targets=("command", "path", "pattern", "url", "description"),
)
_SPENT = (
    r"usage.limit.(has been )?reached|exceeded your current quota|user_weekly_rate_limited"
    r"|hit your session rate limit"
)


def header(path: Path) -> Record:
    """What its first event says. Empty for any other kind of file."""
    first = records.parse(next((line for line in records.lines(path) if line.strip()), b""))
    return inside(first, "data") if first.get("type") == "session.start" else {}


def latest(path: Path, *kinds: str) -> Record:
    """The last event of any of these kinds that is not a subagent's."""

    def of_kind(kind: str) -> Record:
        found = records.from_end(path, f'"{kind}"'.encode())
        return next((e for e in found if e.get("type") == kind and not e.get("agentId")), {})

    return max(map(of_kind, kinds), key=time_of)


def ends_in_call(path: Path) -> bool:
    """Whether the model's last message makes a call that has no result."""
    answered = set()
    for event in records.from_end(path, b'"type"'):
        kind, data = event.get("type"), inside(event, "data")
        if event.get("agentId"):
            continue
        if kind == "tool.execution_complete":
            answered.add(string(data.get("toolCallId")))
        elif kind == "assistant.message":
            calls = records.objects(data.get("toolRequests"))
            return any(string(call.get("toolCallId")) not in answered for call in calls)
        elif kind in ("abort", "session.resume", "user.message"):
            break
    return False


def time_of(event: Record) -> float:
    return records.seconds(event.get("timestamp")) or 0


def is_prompt(event: Record) -> bool:
    """Words that steer a running turn fire no hook, so they are a remark within that turn."""
    return _is_typed(event) and inside(event, "data").get("delivery") != "steering"


def _is_typed(event: Record) -> bool:
    """Copilot CLI also speaks in the user's role: to subagents, for autopilot, and with notices."""
    data = inside(event, "data")
    if event.get("type") != "user.message" or event.get("agentId"):
        return False
    is_injected = string(data.get("source")).startswith(("system", "skill", "agent"))
    return not is_injected and not data.get("isAutopilotContinuation")


def usage_in(event: Record) -> Usage:
    """Of a model's reply, or of a compaction. Its input includes what the cache held."""
    data = inside(event, "data")
    used = inside(data, "usage") or inside(data, "compactionTokensUsed")
    sent, output, read, written = records.counts(
        used, "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"
    )
    model = string(used.get("model")) or None
    return Usage(model, max(sent - read - written, 0), output, read, written)


def every(path: Path) -> Iterator[Record]:
    return filter(None, map(records.parse, records.lines(path)))


def read(path: Path) -> list[Turn] | None:
    """Compaction removes nothing from the file, and /rewind cuts it short."""
    if not (start := header(path)):
        return None
    turns: list[reading.OpenTurn] = []
    for event in every(path):
        kind, data = event.get("type"), inside(event, "data")
        if is_prompt(event):
            prompt = words.unguarded(_with_pastes(string(data.get("content")), path)) or NO_PROMPT
            turns.append(reading.OpenTurn(prompt, event.get("id"), time_of(event) or None))
        elif turns and _is_typed(event):
            turns[-1].steps.append(Decision(Decided.REMARK, words=string(data.get("content"))))
        elif turns and kind == "session.usage_record":
            turns[-1].spend(usage_in(event))
        elif turns and not event.get("agentId") and _take(turns[-1], kind, data):
            turns[-1].ended = time_of(event) or turns[-1].ended
    if not turns and start.get("version") != 1:
        raise UnknownForm(str(path), f"Copilot CLI events of version {start.get('version')}")
    return reading.finished(turns)


def _with_pastes(prompt: str, path: Path) -> str:
    """A long paste is saved to a file. Only the session's own are read, whatever path is named."""

    def pasted(tag: re.Match[str]) -> str:
        saved = path.with_name("files") / tag[1]
        if not saved.is_file():
            return tag[0]
        return files.read(saved, records.LONGEST).decode(errors="replace").rstrip()

    return re.sub(r'<pasted_content file="[^"]*/(paste-\d{1,20}\.txt)"[^<>]*/>', pasted, prompt)


def _take(turn: reading.OpenTurn, kind: object, data: Record) -> bool:
    """Add an event to its turn. False for one that is only bookkeeping."""
    call = string(data.get("toolCallId"))
    if kind == "assistant.message":
        turn.error = None
        if said := string(data.get("content")).strip():
            turn.steps.append(said)
        for made in records.objects(data.get("toolRequests")):
            name, given = made.get("name"), made.get("arguments")
            if isinstance(given, str) and (edits := reading.patches(name, given)):
                turn.steps += edits[:-1]
                action = edits[-1]
            else:
                action = _TOOLS.action(name, inside(made, "arguments"))
            turn.call(string(made.get("toolCallId")), action)
    elif kind == "permission.completed" and call in turn.calls:
        result = inside(data, "result")
        if result.get("kind") in ("cancelled", "denied-interactively-by-user"):
            turn.fail(call, REFUSED)
            turn.steps.append(turn.calls.pop(call)[1].refusal(string(result.get("feedback"))))
    elif kind == "tool.execution_complete" and call in turn.calls:
        if data.get("success") is False or inside(data, "shellExecution").get("exitCode"):
            output = inside(data, "error").get("message") or inside(data, "result").get("content")
            turn.fail(call, reading.end_of(string(output)))
    elif kind == "human_response.recorded":
        turn.steps += _decisions(inside(data, "response"))
    elif kind == "session.error":
        turn.error = _error(data)
    else:
        return kind == "abort"
    return True


def _decisions(response: Record) -> list[Decision]:
    if response.get("responseKind") != "exit_plan_mode":
        answer = ", ".join(map(string, inside(response, "content").values()))
        return reading.answers([(response.get("message"), answer)])
    if response.get("approved"):
        plan = response.get("planContent") or response.get("summary")
        return [Decision(Decided.APPROVAL, words=string(plan))]
    return [Decision(Decided.PLAN_REFUSAL, words=string(response.get("feedback")))]


def _error(data: Record) -> TurnError:
    message = data.get("message")
    is_spent = data.get("errorType") == "quota" or re.search(
        _SPENT, f"{message} {data.get('errorCode')}"
    )
    return reading.api_error(message, data.get("statusCode"), is_spent=bool(is_spent))
