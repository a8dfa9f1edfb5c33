"""The scripted model in the dialect of OpenAI's chat completions, which several agents speak."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from forkmux.system.files import new_id
from forkmux.testing import scripted_counts
from forkmux.testing.api_rules import chat
from forkmux.testing.scripted import PAUSE, Event, Reply, Request, Response, Said, ScriptedSetup


class ChatSetup(ScriptedSetup):
    api = chat.API

    def aside(self, request: Request) -> str | None:
        """The answer to a side request, such as one for a title. None for any other."""
        return None

    def read(self, path: str, body: Mapping[str, Any]) -> Request | Response:
        if not path.endswith("/chat/completions"):
            return Response.json({"error": {"message": f"{path} is not scripted"}}, 404)
        messages = tuple(said for message in body["messages"] for said in self._said(message))
        request = Request(body.get("model"), messages, bool(body.get("tools")), body=body)
        answer = self.aside(request)
        return request if answer is None else self.write(request, Reply(say=answer))

    def write(self, request: Request, reply: Reply) -> Response:
        thought = {"role": "assistant", "reasoning_content": reply.thought}
        message: dict[str, Any] = {"content": reply.say}
        if reply.tool:
            function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
            made = {"index": 0, "id": chat.call_id(), "type": "function", "function": function}
            message["tool_calls"] = [made]
        finish = {"index": 0, "finish_reason": "tool_calls" if reply.tool else "stop"}
        head = {"id": f"chatcmpl-{new_id()}", "created": 1, "model": request.model}
        used = scripted_counts.made_up(request, writes_cache=False)
        usage = {
            "prompt_tokens": used.input + used.cache_read,
            "prompt_tokens_details": {"cached_tokens": used.cache_read},
            "completion_tokens": used.output,
            "completion_tokens_details": {"reasoning_tokens": scripted_counts.REASONING},
            "total_tokens": used.total,
        }
        if not request.body.get("stream"):
            choices = [finish | {"message": thought | message}]
            whole = {"object": "chat.completion", "choices": choices, "usage": usage}
            return Response.json(head | whole)._replace(usage=used)
        head["object"] = "chat.completion.chunk"

        def chunk(delta: Mapping[str, Any]) -> dict[str, Any]:
            return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}

        events: list[Event] = [chunk(thought), chunk(message)]
        if reply.later:
            events += [PAUSE, chunk({"content": reply.later})]
        last = head | {"choices": [finish | {"delta": {}}], "usage": usage}
        return Response.events(*events, last, "[DONE]")._replace(usage=used)

    def _said(self, message: Mapping[str, Any]) -> Iterator[Said]:
        role, content = message["role"], message.get("content") or []
        if role in ("system", "developer"):
            return
        texts = [content] if isinstance(content, str) else [b.get("text") for b in content]
        # A tool that printed nothing has still answered.
        if role == "tool" and not any(texts):
            yield Said(role, "")
        for text in filter(None, texts):
            is_injected = role == "user" and text.lstrip().startswith("<system-reminder>")
            yield Said("system" if is_injected else role, text)
