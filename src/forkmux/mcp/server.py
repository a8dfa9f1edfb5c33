"""The protocol: listing the tools, and answering each call before its client gives up."""

import asyncio
import gc
import os
import time
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from forkmux import __version__
from forkmux.api.serving import serving
from forkmux.core import Call
from forkmux.mcp import arguments, results
from forkmux.mcp.jobs import Job
from forkmux.mcp.results import Result
from forkmux.mcp.tools import TOOLS, Tool
from forkmux.model import UsageError, one_line
from forkmux.model.verbs import MCP_SERVER
from forkmux.present import failures
from forkmux.workflows.tool_calls import caller

Context = ServerRequestContext[Any, Any]
_Key = tuple[str | None, str, str]  # the caller's conversation, the tool and its arguments
# Shares of the client's time-out. A wait ends first, so that it has time to say how things stand.
_WAITING, _ANSWERING = 0.75, 0.9
_BETWEEN_REPORTS = 2  # seconds
_UNFINISHED = {
    "finished": False,
    "hint": "It goes on. Repeat this very call to get its result; that starts nothing twice.",
}


def serve(timeout: float) -> None:
    """`timeout` is how many seconds the client waits for a call."""
    environ = caller.servers_environ(Call.current())
    os.environ.clear()
    os.environ.update(environ)
    calls = _Calls(timeout)
    server = Server(MCP_SERVER, version=__version__, on_list_tools=_list, on_call_tool=calls.answer)

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())
    gc.freeze()  # an agent waits for our exit, and taking the SDK's models apart is slow


async def _list(context: Context, params: object) -> types.ListToolsResult:
    tools = []
    for name, tool in TOOLS.items():
        # With no hints, a client takes a tool for one that may do harm, and asks its user first.
        hints = types.ToolAnnotations(read_only_hint=False)
        if tool.is_read_only:
            hints = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
        schema, about = arguments.schema(tool.arguments), tool.arguments.__doc__
        tools.append(
            types.Tool(name=name, description=about, input_schema=schema, annotations=hints)
        )
    return types.ListToolsResult(tools=tools)


class _Calls:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._unfinished: dict[_Key, Job] = {}

    async def answer(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            result = await self._result(context, params)
        except Exception as error:
            result = results.failure(failures.explained(error))
        result = results.bounded(result)
        # Some clients show their model the text, and others the structure.
        text = types.TextContent(type="text", text=results.encoded(result))
        return types.CallToolResult(
            content=[text], structured_content=result, is_error="error" in result
        )

    async def _result(self, context: Context, params: types.CallToolRequestParams) -> Result:
        began, name = time.monotonic(), params.name
        if (tool := TOOLS.get(name)) is None:
            raise UsageError(f"There is no tool {name[:100]!r}.", f"Use: {', '.join(TOOLS)}.")
        given = arguments.parse(tool.arguments, params.arguments or {})
        asked = caller.ToolCall(name, params.arguments or {}, dict(context.meta or {}))
        who = await asyncio.to_thread(_identified, asked)
        key = who.call.agent_id, name, given.model_dump_json()
        job, work = self._unfinished.pop(key, None), tool.run
        if job and job.ended_before(began):
            if job.cancelled.is_set():  # nobody was told to come back, so this is a new request
                job = None
            elif tool.refresh and "error" not in job.result.result():
                job, work = None, tool.refresh
        job = job or Job(work, given, who, began + self._timeout * _WAITING)
        job.cancelled.clear()
        try:
            await self._follow(context, job, began)
            if job.result.done():
                return job.result.result()
        except asyncio.CancelledError:
            job.cancelled.set()
            self._keep(key, tool, job)  # a client that has given up often tries again
            raise
        self._keep(key, tool, job)
        return _UNFINISHED

    def _keep(self, key: _Key, tool: Tool, job: Job) -> None:
        if not tool.is_read_only:
            self._unfinished[key] = job

    async def _follow(self, context: Context, job: Job, began: float) -> None:
        result = asyncio.wrap_future(job.result)
        while (left := began + self._timeout * _ANSWERING - time.monotonic()) > 0:
            done, _ = await asyncio.wait([result], timeout=min(left, _BETWEEN_REPORTS))
            if done:
                return
            seconds = round(time.monotonic() - began, 3)
            doing = job.doing and one_line(job.doing, 200)
            await context.session.report_progress(seconds, message=doing)


def _identified(asked: caller.ToolCall) -> caller.Identity:
    """Recovery happens here, where its news of other projects reaches nobody."""
    with serving(Call.current()) as app:
        return caller.identified(app, asked)
