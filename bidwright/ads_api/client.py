"""Requests to Amazon: signing in, retrying, paging, and errors that hold no secret."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any, Self
from urllib.parse import quote_plus, urlsplit

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception

from ad_account.errors import Refusal
from bidwright import __version__
from bidwright.ads_api.clock import Clock
from bidwright.ads_api.settings import AmazonSettings, Region, on_this_machine

ATTEMPTS, _ATTEMPTS_THROTTLED, _LONGEST_BACK_OFF = 6, 10, 8.0
_LONGEST_WAIT, _MOST_PAGES, _LONGEST_MESSAGE = 900, 100_000, 300
_JSON, _LATER = "application/json", "Try again later."
_CHECK_CREDENTIALS = "Check AMAZON_CLIENT_ID, AMAZON_CLIENT_SECRET and AMAZON_REFRESH_TOKEN."


def _without_signatures(record: logging.LogRecord) -> bool:
    """httpx logs every address, and the query of a report's would let anyone download it."""
    if isinstance(record.args, tuple):
        record.args = tuple(
            each.copy_with(query=None) if isinstance(each, httpx.URL) else each for each in record.args
        )
    return True


logging.getLogger("httpx").addFilter(_without_signatures)


class AmazonError(Refusal):
    """`status` is None if no usable reply came. With `in_doubt`, Amazon may have acted all the same."""

    def __init__(
        self,
        cause: str,
        remedy: str,
        status: int | None = None,
        *,
        in_doubt: bool = False,
        retry_after: float = 0,
    ) -> None:
        super().__init__(cause, remedy)
        self.status, self.in_doubt, self.retry_after = status, in_doubt, retry_after

    @property
    def passing(self) -> bool:
        """Whether it is worth waiting and asking again."""
        return (
            self.status in (None, 408, 429) or (self.status or 0) >= 500
        ) and self.retry_after <= _LONGEST_WAIT


def pause_after(attempt: int, error: BaseException | None) -> float:
    return max(
        min(0.25 * 2.0**attempt, _LONGEST_BACK_OFF),
        error.retry_after if isinstance(error, AmazonError) else 0,
    )


def is_last(attempt: int, error: BaseException | None) -> bool:
    throttled = isinstance(error, AmazonError) and error.status == 429
    return attempt >= (_ATTEMPTS_THROTTLED if throttled else ATTEMPTS)


@contextmanager
def understanding(what: str) -> Iterator[None]:
    """Turn a reply of an unexpected shape into a refusal."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        cause = f"Amazon's {what} could not be understood ({type(error).__name__})."
        raise AmazonError(cause, _LATER, in_doubt=True) from None


class Client:
    """One region's API. `profile_id` is the profile that scoped requests speak for."""

    def __init__(self, settings: AmazonSettings, region: Region, clock: Clock) -> None:
        self.settings, self.region, self.clock, self.profile_id = settings, region, clock, ""
        self._api, self._token_url = settings.addresses(region)
        # Credentials are added request by request, so that a download can never inherit them.
        self._http = httpx.Client(
            timeout=settings.timeout,
            headers={"User-Agent": f"bidwright/{__version__}"},
            trust_env=not on_this_machine(self._api),
        )
        self._tokens, self._expires = list[str](), datetime.min.replace(tzinfo=UTC)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def read(self, path: str, body: dict[str, Any] | None = None, media: str = _JSON) -> Any:
        """A request that can safely be repeated, and is until it succeeds."""
        return self._retrying(lambda: self.send("GET" if body is None else "POST", path, body, media))

    def pages(self, path: str, body: dict[str, Any], media: str = _JSON) -> Iterator[dict[str, Any]]:
        """An empty page ends nothing: only the lack of a token does."""
        token: dict[str, str] = {}
        repeats = 0
        for number in count():
            page = self.read(path, body | token, media)
            with understanding(f"reply to {path}"):
                following = page.get("nextToken")
            yield page
            if not following:
                return
            repeats = (repeats + 1) * (following == token.get("nextToken"))
            if repeats >= ATTEMPTS or number > _MOST_PAGES:
                raise AmazonError(f"Amazon's pages of {path} do not end.", _LATER)
            token = {"nextToken": following}

    def send(self, method: str, path: str, body: dict[str, Any] | None, media: str) -> Any:
        """Once, apart from signing in again: Amazon does nothing for a request that it answers with 401."""
        for _ in range(2):
            with suppress(_Expired):
                return self._signed(method, path, body, media)
        try:
            return self._signed(method, path, body, media)
        except _Expired as error:
            raise AmazonError(
                error.cause, f"{_CHECK_CREDENTIALS} They must have access to this profile.", 401
            ) from None

    def download(self, url: str) -> bytes:
        """A report's address is signed already. It gets no credentials, and appears in no message."""
        if urlsplit(url).scheme != "https" and not (on_this_machine(url) and on_this_machine(self._api)):
            raise AmazonError("Amazon gave a report's address that is not https.", _LATER, 400)

        def fetch() -> bytes:
            self._http.cookies.clear()
            return self._request(
                "the download of a report", "GET", url, quote=False, follow_redirects=True
            ).content

        content: bytes = self._retrying(fetch)
        return content

    def without_secrets(self, text: object) -> str:
        """Amazon's own words, which may quote what it was sent."""
        stated = (self.settings.client_secret, self.settings.refresh_token, self.settings.client_id)
        words = str(text)
        for secret in sorted(
            [*(each.get_secret_value() for each in stated), *self._tokens], key=len, reverse=True
        ):
            words = words.replace(secret, "[hidden]").replace(quote_plus(secret), "[hidden]")
        return " ".join(words.split())[:_LONGEST_MESSAGE].rstrip(".")

    def _retrying(self, request: Callable[[], Any]) -> Any:
        def failure(state: RetryCallState) -> BaseException | None:
            return state.outcome.exception() if state.outcome else None

        return Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, AmazonError) and error.passing),
            stop=lambda state: is_last(state.attempt_number, failure(state)),
            wait=lambda state: pause_after(state.attempt_number, failure(state)),
            sleep=self.clock.sleep,
            reraise=True,
        )(request)

    def _signed(self, method: str, path: str, body: dict[str, Any] | None, media: str) -> Any:
        client_id, v1 = self.settings.client_id.get_secret_value(), path.startswith("/adsApi/")
        headers = {"Authorization": f"Bearer {self._token()}", "Accept": media}
        headers["Amazon-Ads-ClientId" if v1 else "Amazon-Advertising-API-ClientId"] = client_id
        if body is not None:
            headers["Content-Type"] = media
            headers |= {} if v1 else {"Amazon-Advertising-API-Scope": self.profile_id}
        try:
            reply = self._request(path, method, self._api + path, headers=headers, json=body)
        except AmazonError as error:
            if error.status != 401:
                raise
            self._expires = self.clock.now()
            raise _Expired(error.cause, error.remedy) from None
        with understanding(f"reply to {path}"):
            return reply.json()

    def _token(self) -> str:
        if self.clock.now() < self._expires:
            return self._tokens[-1]
        form = {
            name: getattr(self.settings, name).get_secret_value()
            for name in ("client_id", "client_secret", "refresh_token")
        }
        try:
            reply = self._request(
                "the sign-in", "POST", self._token_url, data={"grant_type": "refresh_token", **form}
            )
            with understanding("reply to the sign-in"):
                granted = reply.json()
                self._tokens.append(granted["access_token"].strip())
                self._expires = self.clock.now() + 0.9 * timedelta(
                    seconds=float(granted.get("expires_in") or 3600)
                )
        except AmazonError as error:
            remedy = (
                error.remedy
                if error.passing
                else f"{_CHECK_CREDENTIALS} A refresh token can expire after a year."
            )
            status = error.status if error.passing else 403
            raise AmazonError(error.cause, remedy, status, retry_after=error.retry_after) from None
        return self._tokens[-1]

    def _request(
        self, what: str, method: str, url: str, *, quote: bool = True, **options: Any
    ) -> httpx.Response:
        try:
            reply = self._http.request(method, url, **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # The error's own text can hold a header or a signed address.
            cause = f"Amazon did not answer {what} ({type(error).__name__})."
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise AmazonError(cause, "Check the connection, and try again.", in_doubt=not unsent) from None
        if reply.is_success:
            return reply
        status, said = reply.status_code, self._said(reply) if quote else ""
        remedy = "Check that these credentials may manage this profile." if status == 403 else _LATER
        raise AmazonError(
            f"Amazon answered {what} with {status}{f': {said}' if said else ''}.",
            remedy,
            status,
            in_doubt=status >= 500 or status == 408,
            retry_after=self._retry_after(reply.headers.get("Retry-After", "")),
        )

    def _said(self, reply: httpx.Response) -> str:
        with suppress(ValueError, AttributeError):
            parts = map(reply.json().get, ("error", "error_description", "message", "detail", "details"))
            return self.without_secrets(": ".join(str(part) for part in parts if part))
        return ""

    def _retry_after(self, header: str) -> float:
        with suppress(ValueError):
            return max(0.0, float(header))
        with suppress(ValueError, TypeError):
            return (parsedate_to_datetime(header) - self.clock.now()).total_seconds()
        return 0


class _Expired(Refusal):
    """The access token was not accepted."""
