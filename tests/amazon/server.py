"""A stand-in for Amazon's Ads API on loopback, with faults to order."""

import gzip
import json
import threading
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import process_time
from urllib.parse import parse_qsl

from bidwright.ads_api.clock import Clock
from bidwright.ads_api.methods import AmazonMethods
from tests.amazon.advertiser import RESOURCES
from tests.amazon.specs import violations

CREDENTIALS = {
    "client_id": "amzn1.client.CLIENTID",
    "client_secret": "s3cr3t/CLIENTSECRET",
    "refresh_token": "Atzr|REFRESHTOKEN",
}
_STAMP = "2026-11-06T00:00:00Z"
_FILTERS = {"campaignIdFilter": "campaignId", "adGroupIdFilter": "adGroupId", "stateFilter": "state"}


class QuickClock(Clock):
    """Time that passes only by being waited for."""

    def __init__(self):
        self.slept = []

    def now(self):
        return datetime.now(UTC) + timedelta(seconds=sum(self.slept))

    def sleep(self, seconds):
        self.slept.append(seconds)


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: object


def status(code, headers=None, message="injected"):
    """A fault that answers with an error, and does nothing."""
    return lambda request, act: (code, {"code": str(code), "message": message}, headers or {})


def dropped(request, act):
    """A fault that does the work, and hangs up without a word."""
    act()


def lost(request, act):
    """A fault that hangs up without doing the work."""


class Amazon:
    """`refuse` maps an id, or a new item's text, to the reasons for which its next writes fail."""

    def __init__(self, advertisers):
        self.advertisers = {str(each.profile_id): each for each in advertisers}
        self.requests, self.violations, self.refuse, self.reports, self.portfolios = [], [], {}, {}, []
        self.page_size, self.polls, self.parts, self.tokens, self.unknown_fields = 40, 1, 2, [], set()
        self.encode = lambda rows: gzip.compress(json.dumps(rows).encode())
        self.clock, self.url, self._faults, self.seconds = QuickClock(), None, [], 0

    def fail(self, route, *faults):
        """The next requests like "PUT /sp/keywords" meet these faults, one each. None is no fault."""
        self._faults += [(route, fault) for fault in faults]

    def mend(self):
        self._faults.clear()

    def seen(self, route):
        return [each for each in self.requests if f"{each.method} {each.path}".startswith(route)]

    def handle(self, request):
        self.requests.append(request)
        route = f"{request.method} {request.path}"
        due = next(
            (
                each
                for each in self._faults
                if route == each[0] or (each[0][-1] == "/" and route.startswith(each[0]))
            ),
            None,
        )
        if due:
            self._faults.remove(due)
        return due[1](request, lambda: self._act(request)) if due and due[1] else self._act(request)

    def _act(self, request):
        path, headers, body = request.path, request.headers, request.body
        if path == "/auth/o2/token":
            if body != {"grant_type": "refresh_token", **CREDENTIALS}:
                return (
                    400,
                    {"error": "invalid_grant", "error_description": f"Not valid: {body['refresh_token']}"},
                    {},
                )
            self.tokens.append(f"Atza|ACCESSTOKEN{len(self.requests)}")
            return 200, {"access_token": self.tokens[-1], "token_type": "bearer", "expires_in": 3600}, {}
        if path.startswith("/download/"):
            self.violations += [
                f"{name} went to a download"
                for name in headers
                if name.lower().startswith(("amazon", "authorization", "cookie"))
            ]
            _, _, report_id, part = path.split("/")
            return 200, self.encode(self.reports[report_id]["rows"][int(part) :: self.parts]), {}
        if headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return 401, {"code": "UNAUTHORIZED", "message": f"Bad token {headers.get('Authorization')}"}, {}
        code, reply = self._answer(request)
        self.violations += violations(request.method, path, headers, body, code, reply)
        return code, reply, {"Set-Cookie": "session=1"}

    def _answer(self, request):
        path, body = request.path, request.body
        if path == "/v2/profiles":
            return 200, [
                {
                    "profileId": each.profile_id,
                    "countryCode": each.marketplace.code,
                    "currencyCode": each.marketplace.currency,
                    "accountInfo": {"type": "seller", "name": each.name},
                }
                for each in self.advertisers.values()
            ]
        if path == "/adsApi/v1/query/advertiserAccounts":
            known = {
                "businessDetails": [{}],
                "status": {"statusCode": "APPROVED", "statusMessage": "Approved"},
            }
            listed = [
                known | {"advertiserAccountId": f"account.{each}", "alternateIds": [{"profileId": each}]}
                for each in self.advertisers
            ]
            return 200, self._page("advertiserAccounts", listed, body)
        if path.startswith("/adsApi/"):
            return 207, self._create_report(body) if "create" in path else self._retrieve(
                body["reportIds"][0]
            )
        if (advertiser := self.advertisers.get(request.headers.get("Amazon-Advertising-API-Scope"))) is None:
            return 403, {"code": "FORBIDDEN", "message": "Not your profile"}
        if path == "/history":
            return 200, self._page(
                "events",
                [
                    each
                    for each in advertiser.events
                    if body["fromDate"] <= each["timestamp"] <= body["toDate"]
                ],
                body,
            )
        if path == "/portfolios/list":
            return 200, self._page("portfolios", self.portfolios, body)
        resource = path.split("/")[2]
        key, own_id = RESOURCES[resource]
        if path.endswith("/list"):
            items = list(advertiser.entities[resource].values())
            for name, wanted in (
                (name, set(body[name]["include"])) for name in body if name.endswith("Filter")
            ):
                items = [each for each in items if each.get(_FILTERS.get(name, own_id)) in wanted]
            return 200, self._page(key, deepcopy(items), body) | {"totalResults": len(items)}
        results = {"success": [], "error": []}
        for index, item in enumerate(body[key]):
            if reasons := self.refuse.get(item.get(own_id) or item.get("name") or item.get("keywordText")):
                reason = reasons.pop(0)
                kind = {"THROTTLED": "throttledError", "INTERNAL_ERROR": "internalServerError"}.get(
                    reason, "biddingError"
                )
                error = {
                    "errorType": kind,
                    "errorValue": {kind: {"reason": reason, "message": "Not this one"}},
                }
                results["error"].append({"index": index, "errors": [error]})
                continue
            advertiser.written.append((resource, deepcopy(item)))
            if request.method == "POST":
                given = advertiser.add(resource, **item)
            else:
                if "bid" in item:
                    advertiser.set_bid(item[own_id], item["bid"])
                advertiser.entities[resource][given := item[own_id]].update(item)
            results["success"].insert(
                0, {"index": index, "negativeKeywordId" if resource == "negativeKeywords" else own_id: given}
            )
        return 207, {key: results}

    def _page(self, key, items, body):
        first = int(body.get("nextToken", 0))
        following = {"nextToken": str(first + self.page_size)} if first + self.page_size < len(items) else {}
        return {key: items[first : first + self.page_size], **following}

    def _create_report(self, body):
        asked, advertiser = (
            body["reports"][0],
            self.advertisers[body["accessRequestedAccounts"][0]["advertiserAccountId"].split(".")[1]],
        )
        if unknown := self.unknown_fields & set(asked["query"]["fields"]):
            return {
                "error": [
                    {
                        "index": 0,
                        "errors": [{"code": "FIELD_VALUE_IS_INVALID", "message": f"No field {min(unknown)}"}],
                    }
                ]
            }
        period = [
            date.fromisoformat(asked["periods"][0]["datePeriod"][end]) for end in ("startDate", "endDate")
        ]
        if (period[1] - period[0]).days >= (14 if "hour.value" in asked["query"]["fields"] else 120):
            self.violations.append(f"a report over {period} is too long")
        report_id = f"report{len(self.reports)}"
        self.reports[report_id] = {
            "asked": asked,
            "polls": 0,
            "rows": advertiser.rows(asked["query"]["fields"], *period),
        }
        return self._report(report_id, {"status": "PENDING"})

    def _retrieve(self, report_id):
        report = self.reports[report_id]
        report["polls"] += 1
        if report["polls"] <= self.polls:
            return self._report(report_id, {"status": "PROCESSING"})
        urls = (f"{self.url}/download/{report_id}/{part}?Signature=SIGNED" for part in range(self.parts))
        parts = [{"url": url, "sizeInBytes": 1, "urlExpirationDateTime": _STAMP} for url in urls]
        return self._report(report_id, {"status": "COMPLETED", "completedReportParts": parts})

    def _report(self, report_id, state):
        stamps = {"creationDateTime": _STAMP, "lastUpdatedDateTime": _STAMP}
        return {
            "success": [
                {
                    "index": 0,
                    "report": {"reportId": report_id, **self.reports[report_id]["asked"], **stamps, **state},
                }
            ]
        }


@contextmanager
def serving(monkeypatch, *advertisers):
    """Points Bidwright at a stand-in, and on the way out insists that nothing broke Amazon's protocol."""
    amazon = Amazon(advertisers)

    class Handler(BaseHTTPRequestHandler):
        def timed(self):
            started = process_time()
            self.answer()
            amazon.seconds += process_time() - started

        def answer(self):
            text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            body = (
                None
                if not text
                else dict(parse_qsl(text))
                if self.path.startswith("/auth")
                else json.loads(text)
            )
            try:
                answer = amazon.handle(
                    Request(self.command, self.path.partition("?")[0], dict(self.headers), body)
                )
            except Exception as error:
                amazon.violations.append(f"{self.path} broke the stand-in: {error!r}")
                raise
            if answer is None:
                return
            code, reply, headers = answer
            content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            with suppress(ConnectionError):
                self.send_response(code)
                for name, value in (headers | {"Content-Length": len(content)}).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_PUT = timed  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        amazon.url = f"http://127.0.0.1:{server.server_port}"
        for name, value in (
            CREDENTIALS | {"ads_url": amazon.url, "token_url": f"{amazon.url}/auth/o2/token"}
        ).items():
            monkeypatch.setenv(f"AMAZON_{name.upper()}", value)
        monkeypatch.setattr(AmazonMethods, "clock", amazon.clock)
        try:
            yield amazon
        finally:
            server.shutdown()
    assert not amazon.violations, amazon.violations
