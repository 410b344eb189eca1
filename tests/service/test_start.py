"""Starting the server: tokens, the address, and the demo."""

import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from serving import ADMIN, TOKENS, Server, environment
from starlette.applications import Starlette
from starlette.testclient import TestClient

from armwise import InputError
from armwise.service import tokens
from armwise.service.app import mountable
from armwise.service.tokens import Role


def test_the_first_start_makes_private_tokens_that_last_and_are_never_printed(tmp_path):
    with Server(variables={}, cwd=tmp_path) as server:
        file = tmp_path / server.facts["token_file"]
        kept = dict(line.split("=") for line in file.read_text().splitlines())
        assert server.url.startswith("http://127.0.0.1:")
        assert file.stat().st_mode & 0o777 == 0o600
        assert server.facts["sign_in"] is None
        assert file.name in server.log
        assert not any(token in server.log for token in kept.values())
        assert server.client().get("/v1/experiments").status_code == 401
    with Server(variables={}, cwd=tmp_path) as server:
        assert server.client(kept["ARMWISE_TOKEN"]).get("/v1/experiments").json() == {"experiments": []}
        assert server.client(kept["ARMWISE_CLIENT_TOKEN"]).get("/v1/experiments").status_code == 403


def test_servers_that_start_together_agree_on_their_tokens(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        loaded = list(pool.map(lambda _: tokens.load(tmp_path / "tokens", {}).admin, range(8)))
    assert len(set(loaded)) == 1
    assert [file.name for file in tmp_path.iterdir()] == ["tokens"]


def test_an_admin_token_in_the_environment_replaces_the_generated_ones(tmp_path):
    generated = tokens.load(tmp_path / "tokens", {"ARMWISE_TOKEN": " "})
    given = tokens.load(tmp_path / "tokens", {"ARMWISE_TOKEN": "mine\n"})
    assert given.role(b"mine") is Role.ADMIN
    assert not any(given.role(token.encode()) for token in ("", *generated.by_role.values()))


def test_a_token_file_may_be_edited_by_hand(tmp_path):
    file = tmp_path / "tokens"
    file.touch(0o600)
    file.write_bytes(
        "\ufeff# Rotated in May\r\n\r\nARMWISE_TOKEN = first==\r\nARMWISE_CLIENT_TOKEN='second'\r\n".encode()
    )
    assert tokens.load(file, {}).by_role == {Role.ADMIN: "first==", Role.CLIENT: "second"}


def test_unsafe_tokens_are_refused(tmp_path):
    file = tmp_path / "tokens"
    with pytest.raises(InputError, match="must differ"):
        tokens.load(file, {"ARMWISE_TOKEN": "same", "ARMWISE_CLIENT_TOKEN": "same"})
    with pytest.raises(InputError, match="at least 16 characters"):
        tokens.load(file, {"ARMWISE_TOKEN": "short"}).require_strong()
    tokens.load(file, {}).require_strong()
    file.write_text("ARMWISE_TOKEN=\n")
    with pytest.raises(InputError, match="no line ARMWISE_TOKEN"):
        tokens.load(file, {})
    file.chmod(0o644)
    with pytest.raises(InputError, match="chmod 600"):
        tokens.load(file, {})


def test_a_port_in_use_is_a_plain_error(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = command("serve", "--port", taken.getsockname()[1], env=environment())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "--port" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--store", "missing/armwise.db"], "does not exist"), (["--allow-origin", "shop.example"], "--allow-origin")],
)
def test_bad_options_leave_nothing_behind(command, tmp_path, arguments, cause):
    done = command("serve", "--port", 0, *arguments, env=environment())
    assert done.returncode == 2
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_demo_learns_and_touches_no_real_store(tmp_path):
    with Server("--demo", variables=TOKENS | {"ARMWISE_STORE": "real.db"}, cwd=tmp_path) as server:
        deadline = time.monotonic() + 120
        while (status := server.admin.get("/v1/experiments/demo-headline").json())["arms"][1]["share"] < 0.6:
            assert time.monotonic() < deadline
            time.sleep(0.5)
        assert status["settings"]["min_duration"] == 7 * 86_400
        assert "demo-price" in server.client().get(server.facts["sign_in"], follow_redirects=True).text
        assert "Traceback" not in server.log
    assert not list(tmp_path.iterdir())
    assert not Path(server.facts["store"]).parent.exists()


@pytest.mark.study
def test_the_demo_names_its_winner_once_its_fast_clock_has_brought_a_week(tmp_path):
    with Server("--demo", variables=TOKENS, cwd=tmp_path) as server:
        deadline = time.monotonic() + 120
        while (winner := server.admin.get("/v1/experiments/demo-headline").json()["winner"]) is None:
            assert time.monotonic() < deadline
            time.sleep(1)
        assert winner == "Free delivery today"
        assert "Traceback" not in server.log


OWN_POLICY = """
import armwise as aw

class Last(aw.Policy):
    def score(self, arm, now):
        return now.position
"""


@pytest.mark.study
def test_a_users_own_policy_is_served_from_its_file_and_missed_without_it(tmp_path):
    (tmp_path / "own.py").write_text(OWN_POLICY)
    batches = [{"decisions": [{"unit": unit} for unit in range(start, start + 100)]} for start in (0, 100)]
    with Server("--policy-file", "own.py", cwd=tmp_path) as server:
        path = server.create("own", policy="last")
        decisions, later = (
            server.admin.post(f"{path}/decisions/batch", json=batch).json()["decisions"] for batch in batches
        )
        assert {round(each["probability"], 9) for each in later if each["arm"] == "b"} == {0.975}
        assert re.search(r">9[78](\.5)?%<", server.admin.get(f"{path}/report").text)
    with Server(cwd=tmp_path) as server:
        refused = server.admin.post(f"{path}/decisions", json={"unit": "new"})
        assert (refused.status_code, "--policy-file" in refused.json()["error"]) == (409, True)
        assert "cannot take new units" in server.log
        browser = server.client()
        browser.post("/sign-in", data={"token": ADMIN})
        listed = browser.get("/")
        assert (listed.status_code, "is not defined" in listed.text) == (200, True)
        assert server.admin.post(f"{path}/decisions", json={"unit": 7}).json() == decisions[7]


def test_the_app_mounts_in_a_host_application(tmp_path, monkeypatch):
    monkeypatch.setenv("ARMWISE_TOKEN", ADMIN)
    host = Starlette()
    host.mount("/tools/armwise", mountable(tmp_path / "armwise.db"))
    with TestClient(host, headers={"Authorization": f"Bearer {ADMIN}"}) as client:
        path = "/tools/armwise/v1/experiments/shop"
        assert client.put(path, json={"arms": ["a", "b"]}).json()["is_new"]
        assert client.post(f"{path}/decisions", json={"unit": "u"}).json()["probability"] == 0.5
        assert client.get("/tools/armwise/experiments/shop").url.path == "/tools/armwise/sign-in"
