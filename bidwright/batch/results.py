"""What a run of many accounts returns."""

from typing import Literal

from bidwright.results import AccountResult, Result, RunReport


class AccountOutcome(Result):
    """An account that was `refused` or `failed` has a `problem` and no `report`."""

    account: str
    status: Literal["done", "refused", "failed"]
    problem: str | None = None
    report: RunReport | None = None


class Batch(AccountResult):
    done: int
    exceptions: list[str]
    accounts: list[AccountOutcome]
