"""Single decisions and rewards skip the app. On the wire, nothing may tell them apart."""

import json
import socket
from contextlib import contextmanager
from http.client import parse_headers
from urllib.parse import urlsplit

import pytest
from serving import CLIENT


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
        (request(reward, {"unit": "nobody"}), 404),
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


@pytest.mark.parametrize("header", ["Connection: close", "Connection: keep-alive"])
def test_both_ways_give_the_same_reply(server, path, header):
    answers = []
    for padding in ("", " " * 100_000):
        with connected(server) as (send, replies):
            send(request(f"{path}/decisions", '{"unit": "u"}' + padding, header))
            status, body, headers = read(replies)
            del headers["vary"]  # It matters only to caches, which keep no POST.
            answers.append((status, body, {name: name == "date" or value for name, value in headers.items()}))
            assert header.endswith("alive") or replies.read() == b""
    assert answers[0] == answers[1]


def test_clients_that_hang_up_spoil_nobody_elses_reply(server, path):
    for unit in range(20):
        with connected(server) as (send, _):
            send(request(f"{path}/decisions", {"unit": unit})[: -3 if unit % 2 else None])
    assert server.admin.post(f"{path}/decisions", json={"unit": "last"}).status_code == 200
    assert server.admin.get(path).json()["decisions"] <= 11
    assert "Traceback" not in server.log


def test_an_offer_of_http2_is_declined_and_the_body_still_read(server, path):
    """Java's own client makes this offer by default."""
    offer = "Connection: Upgrade, HTTP2-Settings", "HTTP2-Settings: AAEAAEAA", "Upgrade: h2c"
    with connected(server) as (send, replies):
        for kind in ("decisions", "rewards"):
            send(request(f"{path}/{kind}", {"unit": "u"}, *offer))
            assert read(replies)[0] == 200
