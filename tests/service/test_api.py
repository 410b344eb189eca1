import csv
import io
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openapi_spec_validator import validate
from prometheus_client.parser import text_string_to_metric_families
from serving import CLIENT, METRICS, PAGE

import armwise as aw
from armwise.service.app import OPERATIONS
from armwise.service.bodies import LARGEST_BATCH, LARGEST_BODY


def post(server, path, **body):
    reply = server.admin.post(path, json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()


def decide_many(server, path, units):
    return post(server, f"{path}/decisions/batch", decisions=[{"unit": unit} for unit in units])["decisions"]


def test_a_decision_is_sticky_and_its_reward_counts_once(server, path):
    decision = post(server, f"{path}/decisions", unit="visitor-17")
    assert decision["arm"] in ("a", "b")
    assert decision["probability"] == 0.5
    assert post(server, f"{path}/decisions", unit="visitor-17") == decision

    first = post(server, f"{path}/rewards", decision=decision["id"], value=1)
    again = post(server, f"{path}/rewards", unit="visitor-17", value=True)
    assert (first["counted"], again["counted"], again["repeat"]) == (True, False, True)
    status = server.admin.get(path).json()
    assert (status["decisions"], status["rewards"], status["verdict"]) == (1, 1, "continue")


def test_status_is_the_librarys(server, path, name):
    decide_many(server, path, range(300))
    with aw.Experiment.open(server.facts["store"], name) as experiment:
        assert server.admin.get(path).json() == experiment.status().to_dict()


def test_creating_again_keeps_the_data_and_a_conflict_is_refused(server, path):
    post(server, f"{path}/decisions", unit=17)
    again = server.admin.put(path, json={"arms": ["a", "b"]}).json()
    assert (again["is_new"], again["decisions"]) == (False, 1)
    assert server.admin.put(path, json={"arms": ["a", "c"]}).status_code == 409
    assert server.admin.get(f"{path}/definition").json()["arms"] == ["a", "b"]


def test_a_definition_reaches_the_store_whole(server, name):
    wanted = {"values": [9.99, 14.99], "goal": "learn", "control": "b", "margin": 0.05, "minimize": True}
    server.create(name, window="2h", **wanted)
    listed = {each["name"]: each for each in server.admin.get("/v1/experiments").json()["experiments"]}
    assert listed[name].items() >= (wanted | {"window": 7200}).items()


def test_an_experiment_made_by_another_process_is_served_at_once(server, name):
    assert server.admin.post(f"/v1/experiments/{name}/decisions", json={"unit": "u"}).status_code == 404
    with aw.Experiment.create(server.facts["store"], name, ["x", "y"]) as experiment:
        assert post(server, f"/v1/experiments/{name}/decisions", unit="u") == experiment.decide("u").to_dict()


def test_revenue_is_summed_over_distinct_events(server, name):
    path = server.create(name, metric="revenue")
    arm = post(server, f"{path}/decisions", unit="u")["arm"]
    orders = [{"unit": "u", "event": event, "value": value} for event, value in [("e1", 20), ("e2", 30), ("e2", 30)]]
    receipts = post(server, f"{path}/rewards/batch", rewards=orders)["rewards"]
    assert [receipt["counted"] for receipt in receipts] == [True, True, False]
    assert {each["arm"]: each["mean"] for each in server.admin.get(path).json()["arms"]}[arm] == 50


def test_a_reward_past_the_window_is_late(server, name):
    path = server.create(name, window=1e-6)
    post(server, f"{path}/decisions", unit="u")
    assert post(server, f"{path}/rewards", unit="u")["late"]
    assert server.admin.get(path).json()["late"] == 1


def test_shares_move_with_no_setting_changed(server, path):
    for start in range(0, 3000, 500):
        decisions = decide_many(server, path, range(start, start + 500))
        every = {"a": 20, "b": 3}
        won = [{"decision": each["id"]} for place, each in enumerate(decisions) if place % every[each["arm"]] == 0]
        post(server, f"{path}/rewards/batch", rewards=won)
    assert server.admin.get(path).json()["arms"][1]["share"] > 0.8


def test_a_bad_item_of_a_batch_fails_alone(server, path):
    items = [{"unit": "u1", "eligible": ["b"]}, {"unit": " "}, {"unit": "u1"}]
    reply = post(server, f"{path}/decisions/batch", decisions=items)
    first, refused, last = reply["decisions"]
    assert (first["arm"], first["probability"], last["id"]) == ("b", 1, first["id"])
    assert (reply["failed"], refused["status"], refused["field"]) == (1, 400, "unit")
    assert post(server, f"{path}/decisions/batch", decisions=[]) == {"decisions": [], "failed": 0}
    assert server.admin.post(f"{path}-x/decisions/batch", json={"decisions": items}).status_code == 404


def test_looking_up_enrols_nobody_and_a_link_joins_two_ids(server, path):
    def look_up(unit):
        return server.admin.get(f"{path}/decisions", params={"unit": unit}).json()["decision"]

    assert look_up("user/1 & ü") is None
    decision = post(server, f"{path}/decisions", unit="cookie")
    post(server, f"{path}/links", anonymous="cookie", user="user/1 & ü")
    assert look_up("user/1 & ü") == decision
    assert server.admin.get(path).json()["decisions"] == 1


def test_arms_are_added_paused_retired_and_rolled_out(server, path):
    assert post(server, f"{path}/decisions", unit="old", eligible=["a"])["arm"] == "a"
    assert post(server, f"{path}/arms", arm="c/d")["arms"] == ["a", "b", "c/d"]
    post(server, f"{path}/arms/pause", arm="a")
    assert post(server, f"{path}/arms/retire", arm="b")["states"] == {"a": "paused", "b": "retired", "c/d": "active"}
    assert post(server, f"{path}/decisions", unit="old").items() >= {"arm": "c/d", "fallback": True}.items()
    post(server, f"{path}/arms/resume", arm="a")

    assert server.admin.put(f"{path}/rollout", json={"arm": "a"}).json()["rolled_out"] == "a"
    assert {each["arm"] for each in decide_many(server, path, range(50))} == {"a"}
    assert server.admin.delete(f"{path}/rollout").json()["rolled_out"] is None
    assert {each["arm"] for each in decide_many(server, path, range(50, 300))} == {"a", "c/d"}


def test_a_fixed_split_is_ramped_up(server, name):
    path = server.create(name, shares=[1, 0])
    server.admin.put(f"{path}/shares", json={"shares": [0.25, 0.75]}).raise_for_status()
    served = {(each["arm"], each["probability"]) for each in decide_many(server, path, range(200))}
    assert served == {("a", 0.25), ("b", 0.75)}


def test_the_export_and_the_report_download(server, path, name, tmp_path):
    decisions = decide_many(server, path, range(120))
    post(server, f"{path}/rewards", decision=decisions[0]["id"])
    reply = server.admin.get(f"{path}/export")
    assert f'filename="{name}.csv"' in reply.headers["content-disposition"]
    assert [row["decision"] for row in csv.DictReader(io.StringIO(reply.text))] == [each["id"] for each in decisions]

    (tmp_path / "log.parquet").write_bytes(server.admin.get(f"{path}/export?format=parquet").content)
    analysed, live = aw.analyze(tmp_path / "log.parquet").to_dict(), server.admin.get(path).json()
    assert [arm["p_best"] for arm in analysed["arms"]] == pytest.approx([arm["p_best"] for arm in live["arms"]])
    assert "data-plot" in server.admin.get(f"{path}/report").text
    assert server.admin.get(f"{path}-x/export").status_code == 404


@pytest.mark.parametrize(
    ("request_line", "body", "status", "field"),
    [
        ("POST /decisions", b"unit=17", 400, "body"),
        ("POST /decisions", b'{"unit": "\xff"}', 400, "body"),
        ("POST /decisions", b"[]", 400, "body"),
        pytest.param("POST /decisions", b'{"context": {"a":' + b"[" * 100_000, 400, "body", id="nested"),
        ("POST /decisions", {}, 400, "unit"),
        ("POST /decisions", {"unit": None}, 400, "unit"),
        ("POST /decisions", {"user": "u"}, 400, "user"),
        ("POST /decisions", {"unit": 1.5}, 400, "unit"),
        ("POST /decisions", {"unit": "u" * 257}, 400, "unit"),
        ("POST /decisions", {"unit": "a\0"}, 400, "unit"),
        ("POST /decisions", {"unit": "u", "eligible": "a"}, 400, "eligible"),
        ("POST /decisions", {"unit": "u", "eligible": ["z"]}, 404, "eligible"),
        ("POST /decisions/batch", {"decisions": [{"unit": 1}, {"unti": 1}]}, 400, "decisions[1].unti"),
        ("POST /decisions/batch", {"decisions": [{"unit": 1}] * (LARGEST_BATCH + 1)}, 400, "decisions"),
        pytest.param("POST /decisions/batch", b" " * (LARGEST_BODY + 1), 413, "body", id="large"),
        ("POST /rewards", {"decision": "nonsense"}, 404, "decision"),
        ("POST /rewards", {"unit": "u", "value": 0.5}, 400, "value"),
        ("POST /rewards", {"unit": "u", "value": "1"}, 400, "value"),
        ("POST /rewards", {"unit": "u", "value": [1]}, 400, "value"),
        ("POST /rewards", b'{"unit": "u", "value": 1e999}', 400, "value"),
        ("POST /links", {"user": "u"}, 400, "anonymous"),
        ("POST /arms/pause", {"arm": "z"}, 404, "arm"),
        ("PUT ", {}, 400, "arms"),
        ("PUT ", {"arms": ["a", "a"]}, 400, "arms"),
        ("PUT ", {"arms": ["a", "b" * 201]}, 400, "arms"),
        ("PUT ", {"arms": ["a", "b"], "window": "soon"}, 400, "window"),
        ("PUT ", {"arms": ["a", "b"], "shares": [0.5, 0.7]}, 400, "shares"),
        ("PUT ", {"arms": ["a", "b"], "metric": "clicks"}, 400, "metric"),
        ("GET /decisions", None, 400, "unit"),
        ("GET /export?format=xml", None, 400, "format"),
    ],
)
def test_a_bad_request_names_its_field_and_stores_nothing(server, path, request_line, body, status, field):
    method, _, rest = request_line.partition(" ")
    reply = server.admin.request(method, path + rest, **{"content" if isinstance(body, bytes) else "json": body})
    assert (reply.status_code, reply.json()["field"]) == (status, field), reply.text
    assert server.admin.get(f"{path}/definition").json()["decisions"] == 0


def test_a_misspelt_field_gets_a_suggestion(server, path):
    assert "Did you mean 'eligible'?" in server.admin.post(f"{path}/decisions", json={"elegible": []}).json()["error"]
    assert "Did you mean 'unit'?" in server.admin.post(f"{path}/rewards/batch", json={"rewards": [{"unti": 1}]}).text
    reply = server.admin.put(path, json={"arms": ["a", "b"], "metrics": {"refunded": {"guardrial": "+10%"}}})
    assert reply.status_code == 400 and "Did you mean 'guardrail'?" in reply.json()["error"]


def test_wrong_paths_and_methods_answer_in_json(server, path):
    assert "/openapi.json" in server.admin.get("/v2/experiments").json()["error"]
    reply = server.admin.post(path)
    assert (reply.status_code, reply.headers["allow"]) == (405, "DELETE, GET, HEAD, PATCH, PUT")


@pytest.mark.parametrize("connection", ["keep-alive", "close"])
def test_replies_arrive_whole_with_and_without_a_body(server, connection):
    client = server.client()
    replies = [client.request(method, "/health", headers={"connection": connection}) for method in ("HEAD", "GET") * 2]
    assert [(reply.status_code, reply.text) for reply in replies] == [(200, ""), (200, '{"status":"ok"}')] * 2


FIELDS = "unit eligible context decision value event anonymous user arm share shares arms window policy targetingKey"
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=2),
)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(operation=st.sampled_from([each for each in OPERATIONS if "body" in each.takes]), data=st.data())
def test_no_body_makes_the_server_fail(server, path, name, operation, data):
    fields = st.sampled_from(operation.takes["body"].__struct_fields__)
    body = {"unit": "u"} if "unit" in operation.takes["body"].__struct_fields__ else {}
    body |= data.draw(st.dictionaries(fields, ANY_JSON, max_size=2))
    assert server.admin.request(operation.method, operation.path.format(name=name), json=body).status_code < 500


@pytest.mark.parametrize("token", [None, "wrong", CLIENT, PAGE, METRICS])
def test_a_token_opens_only_its_own_operations(server, path, name, token):
    client, allowed = server.client(token), set()
    for operation in OPERATIONS:
        status = client.request(operation.method, operation.path.format(name=name)).status_code
        if status != (403 if token in (CLIENT, PAGE, METRICS) else 401):
            allowed.add(operation.handler.__name__)
    page = {"decide", "reward", "report_timeouts", "evaluate_flag", "evaluate_flags"}
    shop = page | {"decide_many", "look_up", "reward_many", "link", "link_many", "rank", "rank_many"}
    assert allowed == {"health", "script"} | {CLIENT: shop, PAGE: page, METRICS: {"prometheus"}}.get(token, set())


def test_only_listed_sites_may_call_from_a_browser(server, path):
    def preflight(origin):
        asking = {"origin": origin, "access-control-request-method": "POST"}
        asking["access-control-request-headers"] = "authorization,content-type"
        return server.client().options(f"{path}/decisions", headers=asking)

    assert preflight("https://shop.example").status_code == 200
    assert "access-control-allow-credentials" not in preflight("https://shop.example").headers
    assert "access-control-allow-origin" not in preflight("https://other.example").headers


def test_the_description_is_valid_openapi_and_complete(server):
    description = server.client().get("/openapi.json").json()
    validate(description)
    for operation in OPERATIONS:
        assert description["paths"][operation.path][operation.method.lower()]["summary"]
    assert description["components"]["schemas"]["Decision"]["required"] == ["id", "arm", "probability"]


def test_metrics_count_what_was_served(server, name):
    arm = 'say "hi"\n\\'
    path = server.create(name, [arm, "b"], shares=[1, 0])
    decide_many(server, path, range(7))
    post(server, f"{path}/rewards/batch", rewards=[{"unit": 0}, {"unit": 0}, {"unit": 1}])
    server.admin.post("/v1/experiments/never-made/decisions", json={"unit": "u"})

    text = server.client(METRICS).get("/metrics").text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    ours = {
        (sample.name, sample.labels.get("arm") or sample.labels["outcome"]): sample.value
        for sample in samples
        if sample.labels.get("experiment") == name and sample.name.endswith("_total")
    }
    assert ours == {
        ("armwise_decisions_total", arm): 7,
        ("armwise_rewards_total", "counted"): 2,
        ("armwise_rewards_total", "repeat"): 1,
    }
    assert 'armwise_requests_total{operation="decide",status="404"}' in text
    assert "never-made" not in text


def test_the_metrics_drop_an_arm_whose_place_another_has_taken(server, name):
    path = server.create(name, ["a", "b", "stale-story"], goal="track")
    post(server, f"{path}/decisions", unit="u", eligible=["stale-story"])
    assert "stale-story" in server.admin.get("/metrics").text
    post(server, f"{path}/arms/retire", arm="stale-story")
    post(server, f"{path}/arms", arm="fresh-story")
    assert "stale-story" not in server.admin.get("/metrics").text


def test_a_report_downloads_under_a_name_in_any_script(server):
    reply = server.admin.get(f"{server.create('見出し')}/report")
    assert reply.status_code == 200
    assert reply.headers["content-disposition"].endswith("%E8%A6%8B%E5%87%BA%E3%81%97.html")


def test_safeguards_and_the_window_can_be_changed(server, name):
    path = server.create(name, min_duration="14d", floor="20%", holdback=0)
    changed = server.admin.patch(path, json={"holdback": "10%"}).json()
    assert [changed[key] for key in ("min_duration", "floor", "holdback")] == [14 * 86_400, 0.2, 0.1]
    assert server.admin.put(f"{path}/window", json={"window": "3d"}).json()["window"] == 3 * 86_400
    assert server.admin.put(f"{path}/window", json={"window": "1h"}).status_code in (400, 409)


def test_a_reward_carries_its_time_and_revenue_needs_an_amount(server, name):
    path = server.create(name, metric="revenue", window=1)
    post(server, f"{path}/decisions", unit="u")
    happened = time.time()
    time.sleep(1.1)
    refused = server.admin.post(f"{path}/rewards", json={"unit": "u"})
    assert (refused.status_code, refused.json()["field"]) == (400, "value")
    assert post(server, f"{path}/rewards", unit="u", value=5, event=1)["late"]
    assert post(server, f"{path}/rewards", unit="u", value=5, event=2, at=happened)["counted"]
