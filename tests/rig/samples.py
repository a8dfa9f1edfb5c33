"""A conversation of three turns in each agent's own form, with each kind of record that we read.

Keys are in the agent's order, since the readers pass over some lines by how they start.
"""

from rig.fuzzing import as_text
from rig.records import chained, event, gives, item, message, queued, said, uses

ID = "01234567-89ab-4cde-8f01-23456789abcd"
CWD = "/app"
PROMPTS = ["first 🦭", "second", "third"]
_MILLISECONDS = 1_767_225_600_000
_PATCH = "*** Begin Patch\n*** Update File: a.py\n*** End Patch"


def _time(second):
    return f"2026-01-01T00:00:{second:02}.000Z"


def _text(words, kind="text"):
    return {"type": kind, "text": words}


def claude():
    cached = {"cache_read_input_tokens": 3, "cache_creation": {"ephemeral_1h_input_tokens": 0}}
    usage = {"input_tokens": 9, "output_tokens": 2, **cached}
    reply = {"id": "m", "model": "claude-sonnet-4-5", "role": "assistant", "usage": usage}
    failed = {"tool_use_id": "Edit", "type": "tool_result", "content": "no", "is_error": True}
    limit = {"apiErrorStatus": 429, "apiErrorParams": {"rate_limit_info": {"resetsAt": 1767229200}}}

    def attached(kind, **fields):
        return {"attachment": {"type": kind, **fields}, "type": "attachment"}

    chain = chained(
        said("user", "<local-command-stdout>Set model to Opus</local-command-stdout>"),
        said("user", PROMPTS[0], permissionMode="plan", promptId="p", origin={"kind": "human"}),
        attached("plan_mode", planFilePath="/app/plans/plum.md") | {"slug": "plum"},
        attached("model", identity={"modelId": "claude-opus-4-5"}),
        attached("goal_status", met=False, condition="ripe"),
        attached("task_status", status="running") | {"rendered": "a task"},
        uses("Bash", command="ls"),
        gives("Bash", "a.py") | {"toolUseResult": {"backgroundTaskId": "b"}},
        uses("TodoWrite", todos=[{"content": "pick", "status": "pending"}]),
        uses("TaskCreate", subject="wash"),
        uses("TaskUpdate", taskId="1", status="completed"),
        uses("AskUserQuestion", questions=[]),
        gives("AskUserQuestion", "ok") | {"toolUseResult": {"answers": {"which?": ["that"]}}},
        {"type": "assistant", "message": reply | {"content": [_text("one")]}, "requestId": "r"},
        {"type": "system", "subtype": "compact_boundary", "compactMetadata": {"postTokens": 5}},
        said("user", [_text(PROMPTS[1])]),
        uses("Edit", file_path="a.py"),
        said("user", [failed]),
        said("assistant", [_text("limit")], isApiErrorMessage=True, error="billing_error", **limit),
        queued(PROMPTS[2]),
        uses("Read", file_path="a.py"),
    )
    place = {"cwd": CWD, "sessionId": ID}
    return [record | {"timestamp": _time(n), **place} for n, record in enumerate(chain)]


def codex():
    tokens = {"total_tokens": 11, "input_tokens": 9, "output_tokens": 2}
    counted = {"total_token_usage": tokens, "last_token_usage": tokens, "model_context_window": 99}
    window = {"used_percent": 100.0, "window_minutes": 300, "resets_at": 1767229200}
    writable = {"access": "write", "path": {"value": {"kind": "project_roots"}}}
    settings = {
        "cwd": CWD,
        "model": "gpt-5",
        "approval_policy": "never",
        "reasoning_effort": "low",
        "collaboration_mode": {"mode": "default"},
        "active_permission_profile": {"id": ":workspace"},
        "permission_profile": {"type": "managed", "file_system": {"entries": [writable]}},
    }
    asked = {"questions": [{"id": "q", "question": "which?"}]}

    def done(kind, **fields):
        return event("item_completed", thread_id=ID, turn_id="t", item={"type": kind, **fields})

    def call(name, **given):
        arguments = as_text(given)
        return item(
            {"type": "function_call", "name": name, "arguments": arguments, "call_id": name}
        )

    def output(name, given):
        return item({"type": "function_call_output", "call_id": name, "output": as_text(given)})

    records = [
        {
            "type": "session_meta",
            "payload": {"id": ID, "cwd": CWD, "timestamp": _time(0), "history_base": None},
        },
        event("task_started", turn_id="t"),
        {"type": "turn_context", "payload": {"model": "gpt-5", "cwd": CWD}},
        item(message("user", PROMPTS[0])),
        done("UserMessage", id="a", content=[_text(PROMPTS[0])]),
        call("shell", command=["bash", "-lc", "ls"]),
        output("shell", {"output": "no", "metadata": {"exit_code": 1}}),
        done("CommandExecution", id="b", command=["ls"], parsed_cmd=[{}], status="completed"),
        done("FileChange", id="d", changes={"a.py": {}}, status="failed", stderr="no"),
        done("McpToolCall", id="e", server="s", tool="t", arguments={}, status="completed"),
        call("update_plan", plan=[{"step": "pick", "status": "pending"}]),
        call("request_user_input", **asked),
        output("request_user_input", {"answers": {"q": {"answers": ["that"]}}}),
        done("AgentMessage", id="f", content=[_text("one", "Text")]),
        event("token_count", info=counted, rate_limits={"primary": window}),
        event("task_complete", error={"message": "no", "codex_error_info": "usage_limit_exceeded"}),
        event("user_message", message="taken back"),
        event("thread_rolled_back", num_turns=1),
        event("thread_settings_applied", thread_settings=settings),
        event("user_message", message=PROMPTS[1]),
        event("thread_goal_updated", goal={"objective": "ripe"}),
        {"type": "token_usage_record", "payload": {"response_id": "r", "usage": tokens}},
        event("task_started", turn_id="u"),
        event("user_message", message=PROMPTS[2]),
        item({"type": "custom_tool_call", "name": "apply_patch", "input": _PATCH, "call_id": "g"}),
        item({"type": "reasoning", "summary": []}),
    ]
    return [{"timestamp": _time(n), "ordinal": n, **record} for n, record in enumerate(records)]


def gemini():
    def says(number, kind, content, **more):
        head = {"id": f"m{number}", "timestamp": _time(number), "type": kind}
        return {**head, "content": content, **more}

    def call(name, response, **given):
        result = [{"functionResponse": {"id": name, "response": response}}]
        return {"id": name, "name": name, "args": given, "result": result, "status": "success"}

    calls = [
        call("run_shell_command", {"output": "no\nExit Code: 1"}, command="ls"),
        call("write_todos", {}, todos=[{"description": "pick", "status": "pending"}]),
        call(
            "ask_user",
            {"output": as_text({"answers": {"0": "that"}})},
            questions=[{"question": "which?"}],
        ),
        call("write_file", {}) | {"resultDisplay": {"filePath": "plan.md", "newContent": "plan"}},
    ]
    tokens = {"input": 9, "cached": 3, "output": 2}
    return [
        {"sessionId": ID, "projectHash": "hash", "startTime": _time(0)},
        {"$set": {"messages": [says(1, "user", [{"text": PROMPTS[0]}])]}},
        says(2, "gemini", "", toolCalls=calls, tokens=tokens, model="gemini-2.5-pro"),
        says(3, "user", [{"functionResponse": {"id": "ask_user"}}]),
        says(4, "gemini", "one"),
        {"$set": {"lastUpdated": _time(4)}},
        says(5, "user", [{"text": "taken back"}]),
        says(6, "gemini", "gone"),
        {"$rewindTo": "m5"},
        says(7, "user", [{"text": PROMPTS[1]}], displayContent=[{"text": PROMPTS[1]}]),
        says(8, "gemini", "gone"),
        {"$patch": {"removeIds": ["m8"], "updates": [{"id": "m4", "content": "one"}]}},
        {"$patch": {"orderIds": ["m7"]}},
        says(9, "user", [{"text": PROMPTS[2]}]),
        says(10, "gemini", "", toolCalls=[{"id": "c", "name": "read_file", "args": {}}]),
        says(11, "error", "[API Error: Your quota will reset after 2h5s"),
    ]


def opencode():
    """Its session, and then its messages."""

    def says(number, role, *parts, **more):
        moment = _MILLISECONDS + number
        time = {"created": moment, "completed": moment}
        chosen = {"agent": "build", "model": {"providerID": "openai", "modelID": "gpt-5"}}
        info = {"id": f"msg_{number}", "role": role, "time": time}
        return {"info": info | (chosen if role == "user" else {}) | more, "parts": list(parts)}

    def tool(name, status="completed", metadata=None, **given):
        state = {"status": status, "input": given, "metadata": metadata or {}}
        return {"type": "tool", "tool": name, "state": state}

    spent = {"modelID": "gpt-5", "providerID": "openai", "parentID": "msg_1"}
    spent["tokens"] = {"input": 9, "output": 2, "reasoning": 1, "cache": {"read": 3, "write": 0}}
    refusal = {"message": "no", "statusCode": 429, "responseHeaders": {"retry-after": "60"}}
    refusal["responseBody"] = as_text({"error": {"type": "usage_limit_reached", "resets_at": 0}})
    calls = [
        tool("bash", metadata={"exit": 1}, command="ls"),
        tool("todowrite", todos=[{"content": "pick", "status": "pending"}]),
        tool("question", metadata={"answers": [["that"]]}, questions=[{"question": "which?"}]),
        tool("write", filePath="plans/a.md", content="plan"),
    ]
    approval = _text("The plan at plans/a.md has been approved") | {"synthetic": True}
    unfinished = {"time": {"created": _MILLISECONDS + 7}}
    return [
        {"id": "ses_1", "directory": CWD, "revert": {"messageID": "msg_8"}},
        says(1, "user", _text(PROMPTS[0])),
        says(2, "assistant", *calls, _text("one"), path={"root": CWD}, **spent),
        says(3, "user", approval),
        says(4, "user", _text(PROMPTS[1]), {"type": "file", "filename": "a.py"}),
        says(5, "assistant", error={"name": "APIError", "data": refusal}),
        says(6, "user", _text(PROMPTS[2])),
        says(7, "assistant", _text("so"), tool("read", "running", filePath="a.py"), **unfinished),
        says(8, "user", _text("taken back")),
    ]


def kimi():
    def says(role, words, **more):
        body = {"role": role, "content": [_text(words)], **more}
        return {"type": "context.append_message", "message": body}

    def step(kind, **fields):
        return {"type": "context.append_loop_event", "event": {"type": kind, **fields}}

    error = {"message": "no", "details": {"statusCode": 429}}
    records = [
        {"type": "metadata", "protocol_version": "1.5", "created_at": _MILLISECONDS},
        {"type": "config.update", "modelAlias": "kimi-k2"},
        {"type": "permission.set_mode", "mode": "yolo"},
        says("user", PROMPTS[0], id="a", origin={"kind": "user"}),
        step("tool.call", toolCallId="b", name="Bash", args={"command": "ls"}),
        step("tool.result", toolCallId="b", result={"output": "no", "isError": True}),
        step("tool.call", toolCallId="c", name="AskUserQuestion", args={}),
        step(
            "tool.result",
            toolCallId="c",
            result={"output": as_text({"answers": {"which?": "that"}})},
        ),
        {"type": "tools.update_store", "key": "todo", "value": [{"title": "pick", "status": "no"}]},
        step("content.part", part=_text("one")),
        {"type": "usage.record", "model": "kimi-k2", "usage": {"inputOther": 9, "output": 2}},
        says("user", "taken back"),
        {"type": "context.undo", "count": 1},
        says("user", PROMPTS[1]),
        says("assistant", "two", toolCalls=[{"function": {"name": "Read", "arguments": "{}"}}]),
        {"type": "turn.ended", "reason": "failed", "error": error},
        says("user", PROMPTS[2]),
        step("step.begin"),
        step("content.part", part={"type": "think", "think": "so"}),
    ]
    return [record | {"time": _MILLISECONDS + n} for n, record in enumerate(records)]


def pi():
    def says(role, *content, **more):
        return {"type": "message", "message": {"role": role, "content": list(content), **more}}

    def call(name, **given):
        return {"type": "toolCall", "id": name, "name": name, "arguments": given}

    spent = {"provider": "openai", "model": "gpt-5", "usage": {"input": 9, "output": 2}}
    entries = [
        {"type": "model_change", "provider": "openai", "modelId": "gpt-5"},
        says("system", toolsAdded=[{"name": "bash"}], toolsRemoved=[{"name": "edit"}]),
        says("user", _text(PROMPTS[0]), timestamp=_MILLISECONDS),
        says("assistant", call("bash", command="ls"), stopReason="toolUse"),
        says("toolResult", _text("no"), toolCallId="bash", isError=True),
        says("assistant", _text("one"), **spent),
        {"type": "compaction", "summary": "so far", "usage": {"input": 5}},
        says("user", _text(PROMPTS[1])),
        says("assistant", stopReason="error", errorMessage='429 "resets_at":1767229200'),
        says("user", _text(PROMPTS[2])),
        says("assistant", call("read", path="a.py"), call("edit"), stopReason="toolUse"),
        says("toolResult", _text("ok"), toolCallId="read"),
    ]
    linked = [
        {"id": f"e{n}", "parentId": f"e{n - 1}" if n else None, "timestamp": _time(n + 1)} | entry
        for n, entry in enumerate(entries)
    ]
    return [{"type": "session", "version": 3, "id": ID, "timestamp": _time(0), "cwd": CWD}, *linked]


def copilot():
    def asks(name, given):
        request = {"toolCallId": name, "name": name, "arguments": given}
        return "assistant.message", {"content": "", "toolRequests": [request]}

    start = {"sessionId": ID, "version": 1, "startTime": _time(0), "context": {"cwd": CWD}}
    usage = {"model": "gpt-5", "inputTokens": 9, "outputTokens": 2, "maxPromptTokens": 99}
    failed = {"toolCallId": "bash", "success": False, "error": {"message": "no"}}
    events = [
        ("session.start", start),
        ("session.model_change", {"newModel": "gpt-5"}),
        ("session.mode_changed", {"newMode": "plan"}),
        ("user.message", {"content": PROMPTS[0]}),
        asks("bash", {"command": "ls"}),
        ("tool.execution_complete", failed),
        ("human_response.recorded", {"response": {"message": "which?", "content": {"a": "that"}}}),
        ("assistant.message", {"content": "one"}),
        ("session.usage_record", {"usage": usage}),
        ("user.message", {"content": PROMPTS[1]}),
        asks("apply_patch", _PATCH),
        ("permission.completed", {"toolCallId": "apply_patch", "result": {"kind": "cancelled"}}),
        ("session.error", {"message": "no", "errorType": "quota", "statusCode": 429}),
        ("user.message", {"content": PROMPTS[2]}),
        asks("view", {"path": "a.py"}),
    ]
    return [
        {"type": kind, "data": data, "id": f"e{n}", "timestamp": _time(n), "parentId": f"e{n - 1}"}
        for n, (kind, data) in enumerate(events)
    ]


def qwen():
    def says(kind, *parts, **more):
        return {"type": kind, "message": {"parts": list(parts)}, **more}

    def call(name, **given):
        return {"functionCall": {"id": name, "name": name, "args": given}}

    spent = {"promptTokenCount": 9, "cachedContentTokenCount": 3, "totalTokenCount": 11}
    failed = {"id": "run_shell_command", "response": {"error": "no"}}
    error = {"event.name": "qwen-code.api_error", "prompt_id": "a########1", "status_code": 429}
    records = [
        says("user", {"text": PROMPTS[0]}),
        says("assistant", call("run_shell_command", command="ls")),
        says("tool_result", {"functionResponse": failed}),
        says("assistant", call("todo_write", todos=[{"content": "pick", "status": "pending"}])),
        says("assistant", {"text": "one"}, model="qwen3-coder", usageMetadata=spent),
        says("user", {"text": PROMPTS[1]}),
        {"type": "system", "subtype": "ui_telemetry", "systemPayload": {"uiEvent": error}},
        says("user", {"text": PROMPTS[2]}),
        says("assistant", call("read_file", file_path="a.py"), model="qwen3-coder"),
    ]
    return [
        record | {"timestamp": _time(n), "cwd": CWD} for n, record in enumerate(chained(*records))
    ]


SAMPLES = {
    make.__name__: make() for make in (claude, codex, gemini, opencode, kimi, pi, copilot, qwen)
}
