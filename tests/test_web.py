"""The web app's routes and its guard, without a browser."""

import io
import re
import socket
import zipfile
from html import unescape
from threading import Event
from time import sleep

import pytest
from starlette.testclient import TestClient

from bidwright import Refusal
from bidwright.amazon import sizes
from bidwright.web.app import create_app
from bidwright.web.guard import LARGEST_UPLOAD
from bidwright.web.server import access_for, serve_app
from controller.front import Controller
from tests.browsing import serving
from tests.scripted import Scripted
from tests.shop import FAIR, GOOD, POOR, acos
from tests.test_suggestions import with_terms

HOSTILE = '<img src=x onerror="alert(1)">{{7*7}}'
TOKEN = "a-long-enough-token"
HTMX = {"HX-Request": "true"}
GOALS = "/accounts/1/goals"


@pytest.fixture
def web(shop):
    model = Scripted(readings={f"acos {each}": f"efficiency; acos {each}" for each in (25, 35)})
    with TestClient(create_app(shop.api(model=model)), "http://localhost:8765") as client:
        yield client


def finished(web, response):
    while 'id="stages"' in response.text:
        sleep(0.05)
        response = web.get(response.url)
    return response


def upload(web, *paths, **fields):
    files = [("files", (path.name, path.read_bytes())) for path in paths]
    return finished(
        web, web.post("/import", files=files, data={"name": "shop", "marketplace": "US"} | fields)
    )


def carried(page):
    """The hidden fields that a proposal's buttons send."""
    return {
        name: unescape(value)
        for name, value in re.findall(r'name="(base|replacing)" value="([^"]*)"', page.text)
    }


def test_an_accounts_text_stays_text_on_every_page(shop, web):
    keywords = [
        each.but(text=HOSTILE + each.id, campaign=HOSTILE, group=HOSTILE) for each in (GOOD, FAIR, POOR)
    ]
    pages = [upload(web, shop.sheet(keywords), name=HOSTILE)]
    form = {"kind": "bid_limits", "max_bid": "1.1", "said": HOSTILE, "scope.campaigns": HOSTILE}
    shop.api().set_goals(shop.goals(acos(0.4)))
    pages.append(web.post(f"{GOALS}/propose", data=form))
    web.post(f"{GOALS}/accept", data=carried(pages[-1]))
    pages.append(finished(web, web.post("/accounts/1/runs")))
    target = f"/runs/1/targets/{GOOD.id}"
    pages.append(web.post(f"/accounts/1{target}", data={"action": "bid", "bid": "1.2"}, headers=HTMX))
    paths = [
        "",
        "/goals",
        "/goals/form?number=2",
        target,
        "/audit",
        "/audit?since=2026-01-01&until=",
        "/audit/1?goal=2",
    ]
    pages += [
        web.get("/"),
        *(web.get(f"/accounts/1{path}") for path in paths),
        web.get("/accounts/1/runs/1", params={"search": HOSTILE}),
    ]
    for page in pages:
        assert page.status_code == 200, page.url
        assert "&lt;img src=x" in page.text, page.url
        assert "<img src=x" not in page.text, page.url
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert shop.api().goals().goals[1]["said"] == HOSTILE


def test_a_file_that_is_refused_is_named_as_its_owner_knows_it(shop, web):
    page = upload(web, shop.sheet().rename(shop.path("renamed.xlsx")))
    assert page.status_code == 400
    assert re.search(r">renamed\.xlsx[:,]", page.text)
    assert "--period" not in page.text
    assert shop.is_empty()


def test_dates_from_the_form_serve_a_file_without_them(shop, web):
    page = upload(web, shop.sheet().rename(shop.path("renamed.xlsx")), start="2026-02-14", end="2026-03-15")
    assert "2026-02-14 to 2026-03-15" in page.text


def test_an_uploads_name_cannot_lead_out_of_its_folder(shop, web):
    shop.load(shop.sheet())
    files = [("files", ("../../../catalog.csv", shop.catalog().read_bytes()))]
    assert "<b>catalog.csv</b>" in finished(web, web.post("/import", files=files, data={"key": "1"})).text
    assert not (web.app.state.site.scratch.parent / "catalog.csv").exists()
    assert list(web.app.state.site.scratch.iterdir()) == []


def test_a_workbook_that_unpacks_to_too_much_is_refused(shop, web, monkeypatch):
    monkeypatch.setattr(sizes, "LARGEST_UNPACKED", 10**6)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("sheet.xml", "0" * (10**6 + 1))
    page = web.post("/import", files=[("files", ("big.xlsx", content.getvalue()))], data={"name": "shop"})
    assert "unpacks to over" in finished(web, page).text


def test_a_mistake_in_a_form_keeps_what_was_typed(shop, web):
    shop.load(shop.sheet())
    page = web.post(
        f"{GOALS}/propose", data={"kind": "bid_limits", "min_bid": "2", "max_bid": "1", "said": "my words"}
    )
    assert page.status_code == 400
    assert "Lowest bid 2 is above Highest bid 1" in page.text
    assert 'value="my words"' in page.text


def test_goals_can_be_edited_and_removed_but_not_from_a_stale_page(shop, web):
    shop.load(shop.sheet())
    shop.api().set_goals(shop.goals(acos(0.3), {"kind": "protect"}))
    stale = web.post(f"{GOALS}/propose", data={"number": "2", "replacing": "1"})
    edited = web.post(f"{GOALS}/propose", data={"kind": "efficiency", "max_acos": "22", "number": "1"})
    web.post(f"{GOALS}/accept", data=carried(edited))
    assert web.post(f"{GOALS}/accept", data=carried(stale)).status_code == 400
    assert shop.api().goals().goals == [acos(0.22), {"kind": "protect"}]
    web.post(f"{GOALS}/accept", data=carried(web.post(f"{GOALS}/propose", data={"number": "2"})))
    assert shop.api().goals().goals == [acos(0.22)]


def test_a_yes_in_the_chat_answers_only_the_card_that_was_shown(shop, web):
    def say(message, seen):
        return web.post(f"{GOALS}/chat", data={"message": message, "seen": seen}, headers=HTMX)

    shop.load(shop.sheet())
    assert "at most 25%" in say("acos 25", 0).text
    say("acos 35", 1)
    assert say("yes", 1).status_code == 400
    assert shop.api().goals().goals == []
    assert say("yes", 2).headers["HX-Redirect"] == GOALS
    assert shop.api().goals().goals == [acos(0.35, said="acos 35")]


def test_pages_answer_while_a_run_holds_the_store(shop, web, monkeypatch):
    shop.run(shop.sheet(), goals=[acos(0.3)])
    entered, release, propose = Event(), Event(), Controller.propose
    monkeypatch.setattr(
        Controller, "propose", lambda *given: (entered.set(), release.wait(30), propose(*given))[-1]
    )
    job = web.post("/accounts/1/runs")
    assert entered.wait(30)
    assert "Choosing, filtering and storing bids" in web.get(job.url).text
    assert "See its progress" in web.get("/accounts/1/runs/1").text
    release.set()
    assert finished(web, job).url.path == "/accounts/1/runs/2"


def test_the_demo_stays_out_of_the_users_store(shop, web):
    assert "Try the demo" in web.get("/").text
    assert "Download upload sheet" in finished(web, web.post("/demo")).text
    assert "<svg" in web.get("/accounts/demo/goals/trade-off").text
    assert shop.is_empty()


@pytest.mark.parametrize(
    "path",
    [
        "2",
        "1/runs/9",
        "1/runs/x",
        f"1/runs/{10**30}",
        "1/runs/1?page=0",
        "1/runs/1?showing=x",
        "1/runs/1/targets/9",
        "1/runs/1/targets/9/model",
        "1/audit?since=soon",
        "1/goals/form?kind=x",
        "1/goals/form?number=7",
        "1/goals/form?number=1&base={",
    ],
)
def test_a_wrong_address_gets_a_page_that_says_so(shop, web, path):
    shop.run(shop.sheet(), goals=[acos(0.3)])
    page = web.get(f"/accounts/{path}")
    assert (page.status_code in (400, 404), "Go back" in page.text) == (True, True)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost", 200),
        ("127.0.0.1:1", 200),
        ("[::1]:80", 200),
        ("shop.example", 400),
        ("localhost.shop.example", 400),
        ("shop.example@localhost", 400),
        ("[", 400),
        ("", 400),
    ],
)
def test_only_loopback_names_are_answered(web, host, status):
    assert web.get("/", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://localhost:9999"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:8765"}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
    ],
)
def test_another_site_cannot_post(shop, web, headers, status):
    shop.load(shop.sheet())
    sent = {"base": '{"goals": [{"kind": "pause"}]}', "replacing": "0"}
    assert web.post(f"{GOALS}/accept", data=sent, headers=headers).status_code == status
    assert bool(shop.api().goals().goals) == (status == 200)


@pytest.mark.parametrize(
    ("host", "allowed"), [("0.0.0.0", []), ("192.0.2.1", []), ("127.0.0.1", ["ads.example"])]
)
def test_any_reach_beyond_loopback_gets_a_token(host, allowed):
    assert access_for("127.0.0.1", [], None).token is None
    assert len(access_for(host, allowed, None).token) >= 32
    with pytest.raises(Refusal, match="too easy"):
        access_for(host, allowed, "short")


def test_a_token_is_needed_and_then_kept_in_a_cookie(shop):
    shop.load(shop.sheet())
    with TestClient(
        create_app(shop.api(), access_for("0.0.0.0", ["ads.example"], TOKEN)), "http://ads.example"
    ) as web:
        for path in [
            "/",
            "/accounts/1",
            "/?token=wrong",
            "/?token=é",
            "/static/../accounts/1",
            "http://localhost/",
        ]:
            assert web.get(path).status_code == 401
        assert web.post("/accounts/1/runs").status_code == 401
        assert web.get("/", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
        assert web.get(f"/?token={TOKEN}").url.query == b""
        assert web.get("/accounts/1").status_code == 200
        assert web.get("/", headers={"Host": "other.example"}).status_code == 400


@pytest.mark.parametrize(
    ("size", "status"),
    [(f"Content-Length: {LARGEST_UPLOAD + 1}", b"413"), ("Transfer-Encoding: chunked", b"411")],
)
def test_an_oversized_upload_is_refused_before_any_of_it_is_sent(shop, size, status):
    with (
        serving(shop.api()) as url,
        socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), 10) as sender,
    ):
        sender.sendall(f"POST /import HTTP/1.1\r\nHost: localhost\r\n{size}\r\n\r\n".encode())
        assert sender.recv(100).split()[1] == status


def test_a_port_in_use_is_refused(shop):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(Refusal, match="another --port"):
        serve_app(shop.api(), "127.0.0.1", taken.getsockname()[1], [], None)


def test_suggestions_are_ticked_into_the_sheet_followed_up_and_undone(shop, web):
    run = with_terms(shop, keywords=[FAIR.but(campaign=HOSTILE)]).run
    account = "/accounts/1"
    assert "Review suggestions" in web.get(f"{account}/runs/{run}").text
    assert web.get(f"{account}/runs/{run}/suggestions").text.count('name="include"') == 2
    done = finished(web, web.post(f"{account}/runs/{run}/sheet", data={"include": ["2"]}))
    assert "with 1 suggestion" in done.text
    pages = {
        f"/runs/{run}/suggestions": "Downloaded",
        "/audit": "a brand term or a product of your own",
        "/follow-up": "Withdraw",
        "/follow-up/outcomes": "awaiting a new bulk sheet",
    }
    for path, words in pages.items():
        page = web.get(account + path).text
        assert (words in page.replace("A brand", "a brand"), "<img src=x" in page) == (True, False)
    assert "Not reversed" in finished(web, web.post(f"{account}/runs/{run}/undo")).text
    assert "Restore" in web.post(f"{account}/left-out", data={"start": "2026-03-01"}).text
    assert "Withdrawn" in web.post(f"{account}/imports/2/withdraw").text
