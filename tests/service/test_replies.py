"""Real replies against the records of the OpenAPI description, field for field."""

import random
import time
from unittest.mock import ANY

import pytest
from jsonschema import Draft202012Validator
from studies import mostly_studies

from armwise.service.app import OPERATIONS


@pytest.fixture(scope="module")
def description(server):
    found = server.client().get("/openapi.json").json()
    for record in found["components"]["schemas"].values():
        record["additionalProperties"] = False  # A field that the description lacks would be lost to a typed client.
    return found


def test_every_reply_is_a_record(description):
    for operation in OPERATIONS:
        content = description["paths"][operation.path][operation.method.lower()]["responses"]["200"]["content"]
        if "application/json" in content:
            assert "$ref" in content["application/json"]["schema"], operation.path


DEFINITIONS = {
    "conversion": {},
    "prices": {"values": [1, 2, 3]},
    "revenue": {"metric": "revenue", "shares": [0.5, 0.3, 0.2]},
    "contextual": {"policy": "linear-thompson"},
    "guardrail": {
        "metrics": {"refunded": {"kind": "conversion", "guardrail": "+10%"}},
        "effect": "5%",
        "segment": "odd",
    },
    "track": {"goal": "track"},
    "features": {"features": {"a": {"size": 1}, "b": {"size": 2}, "c": {"size": 3}}, "values": [1, 2, 3]},
}


@pytest.mark.parametrize("kind", mostly_studies(DEFINITIONS, lambda kind: kind in ("guardrail", "features")))
def test_real_replies_match_their_records(server, description, name, kind):
    definition = DEFINITIONS[kind]

    def call(method, route, status="200", query=None, **body):
        route = route if route.startswith(("/v1", "/ofrep", "/health")) else "/v1/experiments/{name}" + route
        reply = server.admin.request(method, route.format(name=name), json=body or None, params=query)
        assert str(reply.status_code)[0] == status[0], reply.text
        schema = description["paths"][route][method.lower()]["responses"][status]["content"]["application/json"]
        validator = Draft202012Validator(schema["schema"] | {"components": description["components"]})
        assert not [(error.json_path, error.message[-300:]) for error in validator.iter_errors(reply.json())]
        return reply.json()

    call("GET", "", "4XX")
    call("PUT", "", arms=["a", "b", "c"], window=1, min_duration=0, **definition)
    call("GET", "")
    rng = random.Random(0)
    items = [{"unit": unit, "context": {"odd": unit % 2}} for unit in range(600)]
    decisions = call("POST", "/decisions/batch", decisions=[*items, {"unit": ""}])["decisions"][:-1]
    won = [each["id"] for each in decisions if rng.random() < (0.8 if each["arm"] == "b" else 0.1)]
    call("POST", "/rewards/batch", rewards=[{"decision": each, "value": 1} for each in [*won, "unknown"]])
    if "features" in definition:
        shown = call("POST", "/rankings", k=2, unit="u", request="view")
        assert call("POST", "/rankings/batch", rankings=[{"k": 2, "unit": "u", "request": "view"}, {"k": 9}]) == {
            "rankings": [shown, ANY],
            "failed": 1,
        }
        assert call("POST", "/rewards", decision=shown["id"], arm=shown["arms"][1])["counted"]
    call("POST", "/decisions", unit="u")
    call("POST", "/rewards", unit="u", value=1)
    call("POST", "/links", anonymous="u", user=1)
    call("POST", "/links/batch", links=[{"anonymous": "v", "user": 2}, {"anonymous": "", "user": 2}])
    call("POST", "/timeouts/batch", timeouts=[{"unit": "slow", "request": "r"}])
    call("PUT", "/forced", unit="tester", arm="a")
    call("POST", "/decisions", unit="tester")
    call("POST", "/rewards", unit="stranger", value=1)
    call("GET", "/decisions", query={"unit": "u"})
    call("POST", "/ofrep/v1/evaluate/flags/{name}", context={"targetingKey": "u"})
    call("POST", "/ofrep/v1/evaluate/flags", context={"targetingKey": "u", "armwiseShown": [name, "missing"]})
    time.sleep(1.1)
    call("GET", "")
    call("POST", "/arms/pause", arm="b")
    call("POST", "/arms/retire", arm="c")
    call("PUT", "/rollout", arm="a")
    call("PUT", "/window", window="1h")
    call("PUT", "/traffic", traffic="50%")
    call("POST", "/rebuild", check=True)
    call("POST", "/forget", units=["u"])
    call("PUT", "/archive")
    for route in ("", "/definition", "/v1/experiments", "/health"):
        call("GET", route)
    call("DELETE", "")
