"""The MCP server, through the SDK's own client."""

import asyncio
import io
import os
import sys
from contextlib import asynccontextmanager

import httpx2
import pikepdf
import pytest
import requests
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from docferry.app.documents import NO_SUCH_FILE
from docferry.cli.commands.setup.demo import SAMPLES
from docferry.mcp.pages import PAGE_LENGTH
from tests.support.rig import OPERATOR
from tests.support.server import Reply
from tests.support.services.embeddings_server import HOLIDAY, VACATION

ANN, BOB = "ann@example.com", "bob@example.com"
LONG = "\n".join([*["The same line again serves as filler for pages."] * (PAGE_LENGTH // 40), VACATION])


@pytest.fixture
def files(rig, drive, model):
    rig.config["semantic"] = model.settings()
    for path, text, email in (("/Secret plans/handbook.txt", LONG, ANN), ("/bob.txt", "Bob's vacation photos", BOB)):
        drive.write(path, text.encode())
        drive.share(path, email)
    rig.add(drive)
    rig.sync()
    rig.embed()


def over_stdio(rig, email):
    arguments = ["-m", "docferry", "mcp", "--as", email, "-c", str(rig.config_file)]
    return Client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ)))


@asynccontextmanager
async def over_http(url, token, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def token_of(rig, email):
    return rig.run("token", "create", "--as", email).stdout.strip()


async def call(client, tool, **arguments):
    """The tool's answer, or the text of its error."""
    result = await client.call_tool(tool, arguments)
    return result.content[0].text if result.is_error else result.structured_content


async def check_two_people(ann, bob):
    tools = (await ann.list_tools()).tools
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {"search": True, "fetch": True}
    (hers,), (his,) = [(await call(one, "search", query="vacation"))["results"] for one in (ann, bob)]
    assert (hers["path"], his["path"], his["passages"]) == ("/…/handbook.txt", "/bob.txt", ["Bob's vacation photos"])
    assert his["url"].startswith("https://")

    (found,) = (await call(ann, "search", query=HOLIDAY, type="text"))["results"]
    pages = [await call(ann, "fetch", id=found["id"], page=number) for number in (1, 2)]
    assert (found["passages"], found["fetch_page"], pages[0]["pages"]) == ([VACATION], 2, 2)
    assert " ".join(page["text"] for page in pages).split() == LONG.split()
    assert pages[1]["text"].endswith(f"pages.\n{VACATION}")
    assert (await call(ann, "fetch", id=found["id"], query="vacation")) == pages[1] | {"matching_pages": [2]}
    assert "Secret" not in str([found, pages])

    closed, missing = await call(bob, "fetch", id=hers["id"]), await call(bob, "fetch", id="files:nothing")
    assert closed == missing
    assert NO_SUCH_FILE in closed


@pytest.mark.usefixtures("files")
def test_two_people_over_standard_input_and_output(rig):
    async def session():
        async with over_stdio(rig, ANN) as ann, over_stdio(rig, BOB) as bob:
            await check_two_people(ann, bob)
            rig.config["sources"] = {"other": {"type": "custom", "token": "other-token"}}
            assert rig.config_file
            assert (await call(bob, "search", query="vacation"))["results"] == []

    asyncio.run(session())


@pytest.mark.usefixtures("files")
def test_two_people_over_http_with_the_new_protocol_and_the_old(rig, serve):
    rig.config["audit"] = {"keep": "1d"}
    url, hers, his = serve().listening().url, token_of(rig, ANN), token_of(rig, BOB)

    async def session():
        async with over_http(url, hers) as ann, over_http(url, his, "legacy") as bob:
            await check_two_people(ann, bob)

    asyncio.run(session())

    seen = rig.run("audit", "--file", "handbook.txt").stdout
    assert (f"{ANN} fetched  (mcp)" in seen, BOB in seen) == (True, False)

    def status(headers):
        return requests.post(f"{url}/mcp", json={}, headers=headers).status_code

    rig.run("token", "revoke", hers)
    assert [status(headers) for headers in ({}, {"Authorization": f"Bearer {hers}"}, OPERATOR)] == [401, 401, 403]
    origins = ("https://elsewhere.invalid", "http://[", "http://127.0.0.1")
    assert {status({"Authorization": f"Bearer {his}", "Origin": origin}) for origin in origins} == {403}

    async def with_a_revoked_token():
        async with over_http(url, hers, "legacy"):
            pass

    with pytest.raises(ExceptionGroup) as raised:
        asyncio.run(with_a_revoked_token())
    assert raised.group_contains(MCPError, match="Send a person's token")


@pytest.mark.proxy("cluster")
def test_filters_links_and_errors(rig, folder, push, serve):
    rig.config["serve"]["public_url"] = "https://search.example.com/files"
    rig.add(folder, readers=["anyone"]).write("/HR/rules.txt", b"kayak rules")
    folder.write("/HR/locked.pdf", protected_pdf())
    push(*({"id": f"a:{team}", "title": team, "body": "kayak", "team": team} for team in ("red", "blue")))
    rig.sync()
    url, token = f"{serve().listening().url}/files", token_of(rig, ANN)

    async def session():
        async with over_http(url, token) as ann:

            async def titles(**filters):
                return [one["title"] for one in (await call(ann, "search", query="kayak", **filters))["results"]]

            everything = await call(ann, "search", query="kayak")
            assert everything["filters"]["fields.team"] == {"red": 1, "blue": 1}
            assert await titles(fields={"team": "red"}) == ["red"]
            assert await titles(source="files", folder="/HR", since="2001-01-01") == ["kayak rules"]
            assert await titles(until="2001-01-01T10:00:00Z") == []
            assert await titles(source="Wiki", fields={"fields.team": "red"}, size=100) == ["red"]
            assert len(await titles(**dict.fromkeys(("page", "size", "sort", "strict")), since="", fields="")) == 3
            assert "No file fits" in (await call(ann, "search", query=2024, type="xlsx"))["notes"][0]
            assert "no argument team" in await call(ann, "search", query="kayak", team="red")
            fetched = await call(ann, "fetch", id="wiki:a:red")
            assert fetched == await call(ann, "fetch", source="wiki", id="a:red")
            assert fetched["url"] == "https://search.example.com/files/document?source=wiki&id=a%3Ared"
            assert fetched["properties"]["team"] == "red"
            locked = await call(ann, "fetch", id="files:HR/locked.pdf")
            assert (locked["text"], "forbids copying" in locked["note"]) == (None, True)
            assert "last page is 1" in await call(ann, "fetch", id="wiki:a:red", page=2)
            assert "since" in await call(ann, "search", query="kayak", since="yesterday")
            rig.cluster.fail("_search", Reply(500))
            down = await call(ann, "search", query="kayak")
            assert ("cannot answer just now" in down, "127.0.0.1" in down) == (True, False)

    asyncio.run(session())


def protected_pdf():
    with pikepdf.open(SAMPLES / "fleet/inspection.pdf") as pdf:
        pdf.save(
            data := io.BytesIO(), encryption=pikepdf.Encryption(owner="x", allow=pikepdf.Permissions(extract=False))
        )
    return data.getvalue()
