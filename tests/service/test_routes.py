import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.service.conftest import TOKEN

TEXTS = ["we saw Ada in 台北", "", "😀 Oslo\ud800"]
AS_JSON = {"Content-Type": "application/json"}


def post(client, route, **body):
    return client.post(route, content=json.dumps(body), headers=AS_JSON | {"Authorization": f"Bearer {TOKEN}"})


@pytest.mark.parametrize(
    ("service", "model"), [("tagging", "tagger"), ("classifying", "classifier"), ("writing", "character_model")]
)
def test_the_answers_are_the_library_s(service, model, request):
    client, model = map(request.getfixturevalue, (service, model))
    for route, options, expected in (
        ("/predict", {}, model.predict(TEXTS)),
        ("/embed", {}, model.embed(TEXTS)),
        ("/embed", {"layer": 0, "pooled": True}, model.embed(TEXTS, layer=0, pooled=True)),
    ):
        assert post(client, route, texts=TEXTS, **options).json() == {"results": [each.to_dict() for each in expected]}
    assert post(client, "/predict", texts=[]).json() == {"results": []}
    assert client.get("/health").json()["fingerprint"] == model.info()["fingerprint"]


def test_a_redacted_result_holds_no_identifier(tagging, writing):
    [result] = post(writing, "/redact", texts=["Ingrid Baptiste, 0912345678"]).json()["results"]
    assert result["text"] == "[PERSON_1], [PHONE_1]"
    assert [list(span.values())[:3] for span in result["spans"]] == [[0, 15, "PERSON"], [17, 27, "PHONE"]]
    assert "Ingrid" not in str(result)
    assert [len(client.get("/health").json()["redaction"]) for client in (tagging, writing)] == [2, 1]


def test_generated_text_is_streamed(writing, character_model):
    options = {"prompt": "the ", "seed": 3, "max_tokens": 300, "top_k": 5}
    with writing.stream("POST", "/generate", json=options) as response:
        assert response.headers["transfer-encoding"] == "chunked"
        assert "".join(response.iter_text()) == character_model.generate(**options)
    for wrong, cause in (
        ({"max_tokens": 5000}, "limit of 4,096"),
        ({"stop": [""]}, "empty string"),
        ({"prompt": "a" * 20_001}, "prompt"),
    ):
        response = writing.post("/generate", json=wrong)
        assert (response.status_code, cause in response.json()["detail"]) == (422, True)


def test_what_the_model_refuses_is_the_request_s_fault(writing):
    response = post(writing, "/predict", texts=["the"], min_score=0.5)
    assert (response.status_code, "perplexity" in response.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("route", "content", "status", "cause"),
    [
        ("/predict", '{"texts": ["Ada' + "a" * 30000 + '"]}', 413, "30,000 bytes"),
        ("/predict", [b'{"texts": ["Ada', *[b"a" * 1000] * 30, b'"]}'], 413, "30,000 bytes"),
        ("/predict", json.dumps({"texts": ["Ada"] * 9}), 422, "limit of 8"),
        ("/predict", '{"texts": "Ada"}', 422, "texts: Input should be a valid list"),
        ("/predict", '{"texts": ["Ada", null]}', 422, "texts.1"),
        ("/predict", '{"texts": ["Ada"], "min_score": NaN}', 422, "min_score"),
        ("/redact", '{"texts": ["Ada"], "policy": "x"}', 422, "policy: Extra"),
        ("/redact", '{"texts": ["Ada', 422, "JSON"),
        ("/redact", '{"texts": ["Ada 台北"]}'.encode("cp950"), 422, "UTF-8"),
        ("/embed", '{"texts": ["Ada"], "layer": 9}', 422, "no layer 9"),
        ("/embed", json.dumps({"texts": ["Ada " * 5001]}), 422, "20,000 characters"),
        ("/generate", '{"prompt": "Ada"}', 422, "Serve a language model"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause_and_quotes_no_text(tagging, route, content, status, cause):
    response = tagging.post(route, content=content, headers=AS_JSON)
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert "Ada" not in response.text


def test_a_body_must_say_that_it_is_json(tagging):
    response = tagging.post("/predict", content='{"texts": []}', headers={"Content-Type": "text/plain"})
    assert (response.status_code, "Content-Type" in response.text) == (422, True)


def test_who_may_ask(tagging, classifying):
    for header in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": TOKEN}, {"Authorization": b"Bearer \xe9"}):
        assert classifying.post("/predict", json={"texts": []}, headers=header).status_code == 401
    statuses = [classifying.get(route).status_code for route in ("/", "/health", "/metrics", "/openapi.json")]
    assert statuses == [200, 200, 401, 401]
    named = ("localhost:1", "[::1]:1", "notes.example", "127.0.0.1.example")
    assert [tagging.get("/health", headers={"Host": host}).status_code for host in named] == [200, 200, 403, 403]


def test_it_will_not_start_open_to_others_or_on_a_taken_port(command, tagging, models, monkeypatch):
    monkeypatch.delenv("SEQLOOM_TOKEN", raising=False)
    for flags, cause in (("--host=0.0.0.0", "needs a token"), (f"--port={tagging.base_url.port}", "cannot listen")):
        status, _, message = command("serve", models / "tagger", "--no-builtin", flags)
        assert (status, cause in message) == (2, True)


def test_metrics_count_requests_and_the_schema_has_every_route(tagging):
    def counts():
        families = text_string_to_metric_families(tagging.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        return {(each.name, *each.labels.values()): each.value for each in samples}

    post(tagging, "/predict", texts=["a"])
    before = counts()
    post(tagging, "/predict", texts=["a", "b"])
    tagging.get("/Ada")
    after = counts()
    keys = [("seqloom_requests_total", "/predict", "200"), ("seqloom_batch_texts_sum",)]
    assert [after[key] - before[key] for key in keys] == [1, 2]
    assert ("seqloom_requests_total", "other", "404") in after
    routes = tagging.get("/openapi.json").json()["paths"]
    assert set(routes) == {"/predict", "/embed", "/redact", "/generate", "/health", "/metrics"}
