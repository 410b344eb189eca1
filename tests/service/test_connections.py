"""HTTP on the wire: pipelining, offers of HTTP/2, and clients that are slow or silent."""

import asyncio
import json
import resource
import socket
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.client import parse_headers
from urllib.parse import urlsplit

import pytest
import uvicorn
from serving import CLIENT, Server
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from armwise.service import connections


@contextmanager
def connected(server):
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port), 60) as wire, wire.makefile("rb") as replies:
        yield wire.sendall, replies


def request(path, body, *headers, token=CLIENT):
    content = body if isinstance(body, str) else json.dumps(body)
    head = [f"POST {path} HTTP/1.1", "Host: x", f"Authorization: Bearer {token}", f"Content-Length: {len(content)}"]
    return "\r\n".join([*head, *headers, "", content]).encode()


def read(replies):
    status, headers = int(replies.readline().split()[1]), parse_headers(replies)
    return status, json.loads(replies.read(int(headers["content-length"]))), headers


def test_pipelined_requests_are_answered_in_order_with_refusals_among_them(server, path):
    decide, reward = f"{path}/decisions", f"{path}/rewards"
    sent = [
        (request(decide, {"unit": "u"}), 200),
        (request(reward, {"decision": "nonsense"}), 404),
        (request(decide, "{"), 400),
        (request(reward, {"unit": "u"}, token="wrong"), 401),
        (request(reward, {"unit": "u"}), 200),
        (request(decide, {"unit": "u"}), 200),
    ]
    with connected(server) as (send, replies):
        send(b"".join(text for text, _ in sent))
        answers = [read(replies) for _ in sent]
        assert [status for status, _, _ in answers] == [status for _, status in sent]
        assert answers[0][1] == answers[-1][1]
        assert answers[-2][1]["counted"]
        for text, status in sent:  # The same connection, one at a time.
            send(text)
            assert read(replies)[0] == status


def test_clients_that_hang_up_spoil_nobody_elses_reply(server, path):
    for unit in range(20):
        with connected(server) as (send, _):
            send(request(f"{path}/decisions", {"unit": unit})[: -3 if unit % 2 else None])
    assert server.admin.post(f"{path}/decisions", json={"unit": "last"}).status_code == 200
    assert server.admin.get(path).json()["decisions"] <= 11
    assert "Traceback" not in server.log


@pytest.mark.parametrize("upgrade", ["Upgrade: h2c", "upgrade: h2c"])
def test_an_offer_of_http2_is_declined_and_the_body_still_read(server, path, upgrade):
    """Java's own client makes this offer by default."""
    offer = "Connection: Upgrade, HTTP2-Settings", "HTTP2-Settings: AAEAAEAA", upgrade
    with connected(server) as (send, replies):
        for kind in ("decisions", "rewards"):
            text = request(f"{path}/{kind}", {"unit": "u"}, *offer)
            send(text[:30])
            time.sleep(0.05)
            send(text[30:])
            assert read(replies)[0] == 200


@pytest.mark.study
def test_more_silent_connections_than_open_files_do_not_stop_the_service(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    if connections.allow_connections() < 1200:
        pytest.skip("needs 1,400 open files")
    with Server("--store", tmp_path / "armwise.db", preexec_fn=limit) as server, ExitStack() as silent:
        path = server.create("shop")
        for _ in range(1100):
            silent.enter_context(socket.create_connection(("127.0.0.1", urlsplit(server.url).port)))
        time.sleep(0.5)
        assert server.client(CLIENT).post(f"{path}/decisions", json={"unit": "u"}).status_code == 200
        assert server.admin.get(path).json()["decisions"] == 1
        assert "Traceback" not in server.log


def test_unfinished_requests_time_out_but_slow_answers_and_pauses_do_not(monkeypatch):
    async def slow(scope, receive, send):
        with suppress(ClientDisconnect):
            await Request(scope, receive).body()
            await asyncio.sleep(2.5 * (scope["path"] == "/slow"))
            await JSONResponse({})(scope, receive, send)

    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.5)
    monkeypatch.setattr(connections, "BODY_SECONDS", 0.5)
    guard = connections.Connections(slow, 100)
    config = uvicorn.Config(guard, http=guard.protocol, lifespan="off", log_config=None, timeout_keep_alive=60)
    host = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        host.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=host.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, host, "should_exit", True)
        whole = request("/", {})
        silent, half_head, half_body, second, pausing, waiting = (
            stack.enter_context(connected(host)) for _ in range(6)
        )
        half_head[0](whole[:20])
        half_body[0](whole[:-1])
        waiting[0](request("/slow", {}))
        for send, replies in (second, pausing):
            send(whole)
            assert read(replies)[0] == 200
        second[0](whole[:20])
        assert read(waiting[1])[0] == 200
        assert [replies.read() for _, replies in (silent, half_head, half_body, second)] == [b""] * 4
        pausing[0](whole)
        assert read(pausing[1])[0] == 200
