"""A store, opened for one account: what every method of the API starts from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import date
from functools import cache
from os import PathLike
from typing import Self

lazy from langchain_core.language_models import BaseChatModel

from ad_account.errors import Refusal
from ad_account.marketplaces import require_marketplace
from bidwright.amazon.recognise import Recognised
from bidwright.review.studies import Recent, Study
from bidwright.review.views import TradeOff
from bidwright.settings import load_settings
from bidwright.workspace import Workspace, name_meant, open_workspace
from storage.accounts import list_accounts
from storage.database import Database
lazy from bidwright.chatting import model_from

File = str | PathLike[str]


class OpenStore:
    def __init__(
        self,
        db: str | None = None,
        *,
        account: str | None = None,
        today: date | str | None = None,
        device: str | None = None,
        model: BaseChatModel | None = None,
    ) -> None:
        self._settings, self._account = load_settings(db=db, today=today, device=device), account
        self._database = Database(self._settings.db)
        self._studies, self._trade_offs = Recent[Study](2), Recent[TradeOff](50)

        @cache
        def chat_model() -> BaseChatModel:
            return model or model_from(self._settings)

        self._model = chat_model

    def for_account(self, name: str) -> Self:
        """The same store and model, for another account."""
        other = copy(self)
        other._account = name
        return other

    def account_names(self) -> dict[int, str]:
        """The store's accounts in order of name, by a number that never changes."""
        with self._database.transaction(write=False) as connection:
            return {account.id: account.name for account in list_accounts(connection)}

    @contextmanager
    def _claim(self) -> Iterator[None]:
        """Be the account's only run or export."""
        with self._database.transaction(write=False) as connection:
            name = name_meant(connection, self._account)
        with self._database.claim(name):
            yield

    @contextmanager
    def _workspace(
        self, *, write: bool, marketplace: str | None = None, files: Sequence[Recognised] = ()
    ) -> Iterator[Workspace]:
        stated = require_marketplace(marketplace) if marketplace else None
        shown = next((file.marketplace for file in files if file.marketplace), None)
        with self._database.transaction(write=write) as connection:
            space = open_workspace(
                connection,
                self._account,
                self._settings.today,
                stated or shown,
                create=bool(files),
                write=write,
            )
            if stated and stated != space.market:
                cause = f"Account “{space.stored.name}” is on Amazon {space.market.code}, not {stated.code}."
                raise Refusal(cause, "To keep a second account, name it with --account.")
            yield space
