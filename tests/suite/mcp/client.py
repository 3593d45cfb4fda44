"""Uses Tally through the official client, which checks each result against its tool's schema.

Usage: client.py TALLY URL TOKEN
"""

import asyncio
import base64
import contextlib
import json
import os
import subprocess
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

TALLY, URL, TOKEN = sys.argv[1:]
REVISIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}


async def answer(client, tool, arguments, **options):
    result = await client.call_tool(tool, arguments, **options)
    assert not result.is_error, result
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content, result.content[1:]


async def use_each_tool(client):
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == ["ask", "describe", "run_sql", "query_metrics"]
    assert all(tool.output_schema and tool.annotations.read_only_hint for tool in tools)

    described, _ = await answer(client, "describe", {})
    assert "sales" in described["tables"]
    listed, _ = await answer(client, "query_metrics", {})
    sold, _ = await answer(client, "query_metrics", {"metrics": [listed["definitions"][0]["id"]]})
    assert sold["results"][0]["rows"] == [[48213]]
    fan_out = "SELECT sum(t.budget) FROM towns t JOIN visits v ON v.town_id = t.id"
    checked, _ = await answer(client, "run_sql", {"sql": fan_out})
    assert checked["results"][0]["findings"][0]["severity"] == "wrong"
    assert (await client.call_tool("run_sql", {"sql": "DELETE FROM sales"})).is_error

    steps = []

    async def note(progress, _total, _message):
        steps.append(progress)

    question = {"question": "And by city?", "conversation": sold["conversation"]}
    asked, [picture] = await answer(client, "ask", question, progress_callback=note)
    assert asked["text"].startswith("São Paulo leads with 30,000."), asked
    assert base64.b64decode(picture.data).startswith(b"\x89PNG")
    assert len(steps) > 1 and steps == sorted(set(steps)), steps


def stopped_turns():
    return len(json.loads(subprocess.check_output([TALLY, "audit", "--decision", "stopped", "--json"]))["entries"])


async def cancel_a_call(client):
    before, planning = stopped_turns(), asyncio.Event()

    async def note(_progress, _total, message):
        if message == "Reading the question":
            planning.set()

    call = asyncio.create_task(client.call_tool("ask", {"question": "Take your time"}, progress_callback=note))
    await planning.wait()
    call.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await call
    # The client is still connected, so only its cancellation can have stopped the turn.
    while await asyncio.to_thread(stopped_turns) == before:
        await asyncio.sleep(0.05)


async def main():
    headers = {"Authorization": f"Bearer {TOKEN}"}
    async with asyncio.timeout(150), httpx2.AsyncClient(headers=headers, timeout=None) as http:
        for mode, revision in REVISIONS.items():
            stdio = StdioServerParameters(command=TALLY, args=["mcp"], env=dict(os.environ))
            for name, transport in [("stdio", stdio), ("HTTP", streamable_http_client(URL, http_client=http))]:
                async with Client(transport, mode=mode) as client:
                    assert client.protocol_version == revision
                    await use_each_tool(client)
                    await cancel_a_call(client)
                print(f"{revision} on {name}: passed", flush=True)


asyncio.run(main())
