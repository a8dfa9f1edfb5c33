"""Small transcript records, in each agent's own form."""

import json

CODEX = {"type": "session_meta", "payload": {"id": "thread-1", "cwd": "/app"}}
GEMINI = {"sessionId": "session-1", "projectHash": "hash"}
KIMI = {"type": "metadata", "protocol_version": "1.5", "created_at": 1}
COMPACTED = {"type": "compacted", "payload": {"message": "a summary"}}


def chained(*records):
    """Claude Code's records, each the child of the one before."""
    return [
        {"parentUuid": f"u{n - 1}" if n else None, "isSidechain": False, **record, "uuid": f"u{n}"}
        for n, record in enumerate(records)
    ]


def said(role, content, **more):
    return {"type": role, "message": {"role": role, "content": content}, **more}


def uses(tool, **given):
    return said("assistant", [{"type": "tool_use", "id": tool, "name": tool, "input": given}])


def gives(tool, output, *beside):
    return said("user", [{"tool_use_id": tool, "type": "tool_result", "content": output}, *beside])


def queued(prompt, **more):
    return {
        "type": "attachment",
        "attachment": {"type": "queued_command", "prompt": prompt, **more},
    }


def event(kind, /, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def item(payload):
    return {"type": "response_item", "payload": payload}


def message(role, text):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


def shell(*command):
    arguments = json.dumps({"command": command})
    return {"type": "function_call", "name": "shell", "arguments": arguments, "call_id": "c"}


def gemini(name, kind, content, **more):
    return {"id": name, "type": kind, "content": content, **more}


def kimi(role, text, **more):
    body = {"role": role, "content": [{"type": "text", "text": text}], **more}
    return {"type": "context.append_message", "message": body}


def export(*messages):
    return {"info": {"id": "ses_1"}, "messages": messages}
