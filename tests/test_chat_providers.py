"""The OpenAI path over HTTP, against a stand-in on loopback."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from bidwright import Bidwright, Refusal
from planner import notation
from tests.scripted import PETS, plain
from tests.shop import acos
from tests.stand_in import completion, serving

KEY = "sk-test-0123456789"
READINGS = {
    "acos 30": "efficiency; acos 30",
    "200 a day": "budget; amount 200; daily",
    "budget 200": "budget; amount 200",
    "pause the leashes": "pause; products leashes",
    "hello": "ask help",
}
DAILY = {"kind": "budget", "amount": 200, "period": "day"}


def reading(request):
    return completion(notation.parse(READINGS[request["messages"][-1]["content"]]).model_dump_json())


def bidwright(*arguments, typed=""):
    command = [Path(sys.executable).with_name("bidwright"), *map(str, arguments)]
    return subprocess.run(command, input=typed, capture_output=True, text=True, check=False)


def test_only_instructions_and_the_message_are_sent(pets, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("BIDWRIGHT_MODEL", "my-model")
    with serving(monkeypatch, reading) as received:
        chat = Bidwright().chat()
        turns = [chat.say(message) for message in ("pause the leashes", "acos 30", "yes")]

    first, second = received
    assert (len(turns[-1].goals), turns[0].model) == (2, "my-model")
    assert (first["path"], first["authorization"], first["model"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        "my-model",
    )
    assert first["response_format"]["json_schema"]["strict"] is True
    assert first["messages"][:-1] == second["messages"][:-1]
    assert second["messages"][-1] == {"role": "user", "content": "acos 30"}
    assert not any(word in json.dumps(second).lower() for word in ("wagmoor", "leash", "lsh-"))


def slowly(_):
    time.sleep(0.6)
    return completion("{}")


def error(status):
    return lambda _: (status, {"error": {"message": f"Something about {KEY}", "type": "error"}})


@pytest.mark.parametrize(
    ("respond", "says"),
    [
        (error(401), "rejected the API key"),
        (error(404), "no such model"),
        (error(429), "rate limit"),
        (error(500), "failed on its side"),
        (slowly, "timed out"),
        (lambda _: completion(None, refusal="I cannot help."), "declined"),
        (lambda _: completion(None, "content_filter"), "declined"),
        (lambda _: completion('{"requests": [{"act": "set", "to', "length"), "cut off"),
        (lambda _: completion("Sure! I have set your budget to $9,999."), "not in the form"),
        (
            lambda _: completion(notation.parse("budget; amount 900; daily").model_dump_json()),
            "not in your message",
        ),
        (lambda _: (200, "<html>Sign in</html>"), "could not be used"),
    ],
)
def test_a_failure_is_explained_and_loses_no_goal(pets, shop, monkeypatch, respond, says):
    pets("pause the leashes => pause; products leashes")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("BIDWRIGHT_MODEL_TIMEOUT", "0.3" if respond is slowly else "30")
    failing = []
    with serving(monkeypatch, lambda request: (respond if failing else reading)(request)):
        chat = Bidwright().chat()
        chat.say("acos 30")
        failing.append(True)
        failed = chat.say("200 a day")
        failing.clear()
        chat.say("200 a day")

    assert failed.outcome == "refuse"
    assert says in failed.reply
    assert [goal["kind"] for goal in failed.goals] == ["pause"]
    assert plain(chat.say("yes").goals)[1:] == [acos(0.3), DAILY]
    assert KEY not in str(shop.sql("SELECT * FROM turns"))
    assert shop.sql("SELECT count(*) FROM turns WHERE message = '200 a day'") == [(2,)]


def test_a_model_name_without_a_provider_is_refused(pets, monkeypatch):
    monkeypatch.setenv("BIDWRIGHT_MODEL", "gpt-x")

    with pytest.raises(Refusal, match="needs a provider"):
        Bidwright().chat()


def test_chat_prints_one_json_line_for_each_line_typed(pets, monkeypatch):
    with serving(monkeypatch, reading):
        done = bidwright("chat", "--json", typed="budget 200\n1\n\nyes\nhello\nacos 30\n")

    turns = [json.loads(line) for line in done.stdout.splitlines()]
    assert [turn["outcome"] for turn in turns] == [
        "clarify",
        "intents",
        "clarify",
        "intents",
        "answer",
        "intents",
    ]
    assert [plain(turn["goals"]) for turn in turns] == [[]] * 3 + [[DAILY]] * 3
    assert (done.returncode, done.stderr) == (0, "The last proposal had no yes, so it was not applied.\n")
    assert "> budget 200" in bidwright("chat", "--history").stdout


def test_run_takes_a_goal_in_words_only_with_a_yes(shop, monkeypatch):
    run = ["run", shop.sheet(), "--marketplace", "US", "--today", "2026-03-16", "--json", "--goal"]
    with serving(monkeypatch, reading):
        unconfirmed, unclear = bidwright(*run, "acos 30"), bidwright(*run, "budget 200", "--yes")
        assert shop.is_empty()
        typed, flagged = bidwright(*run, "acos 30", typed="y\n"), bidwright(*run, "200 a day", "--yes")

    assert (unconfirmed.returncode, unclear.returncode) == (2, 2)
    assert "total ACOS at most 30%" in unconfirmed.stderr
    assert "Over what period" in unclear.stderr
    assert [goal["said"] for goal in json.loads(typed.stdout)["new_goals"]] == ["acos 30"]
    assert [goal["said"] for goal in json.loads(flagged.stdout)["goals"]] == ["acos 30", "200 a day"]


def test_evaluate_scores_by_what_goals_reach(tmp_path, monkeypatch):
    leashes = {"skus": ["LSH-ROP-6-RED", "LSH-ROP-6-BLU", "LSH-RET-16-BLK"]}
    cases = [
        ("pause the leashes", "intents", [{"kind": "pause", "scope": leashes}]),
        ("budget 200", "clarify", []),
        ("budget 200", "intents", [DAILY]),
        ("acos 30", "intents", [acos(0.3, scope=leashes)]),
        ("acos 30", "clarify", []),
    ]
    lines = [
        {"id": "x", "turns": [turn], "expect": {"outcome": outcome, "intents": goals}}
        for turn, outcome, goals in cases
    ]
    for path in PETS.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, lines)))

    with serving(monkeypatch, reading):
        scores = json.loads(bidwright("evaluate", tmp_path, "--json").stdout)
        (tmp_path / "cases.jsonl").write_text('\n{"id": "x"}')
        refused = bidwright("evaluate", tmp_path)

    assert [case["verdict"] for case in scores["cases"]] == ["right", "right", "asked", "wrong", "wrong"]
    assert (scores["right"], scores["asked"], scores["wrong"]) == (2, 1, 2)
    assert not (tmp_path / "store.db").exists()
    assert refused.returncode == 2
    assert "cases.jsonl, line 2: turns is missing" in refused.stderr
