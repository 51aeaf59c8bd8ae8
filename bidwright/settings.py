"""Settings, from arguments or the environment."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from ad_account.errors import Refusal
from intents.values import LOWER_CASE

_FORMS = {
    "today": "a date like 2027-01-31",
    "device": "auto, cpu or cuda",
    "db": "a SQLAlchemy URL",
    "model_timeout": "a number of seconds",
}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BIDWRIGHT_", env_ignore_empty=True, frozen=True)

    db: str = Field(default_factory=lambda: f"sqlite:///{user_data_path('bidwright') / 'bidwright.db'}")
    today: Annotated[date, Field(gt=date(2000, 1, 1), lt=date(2200, 1, 1))] | None = None
    device: Annotated[Literal["auto", "cpu", "cuda"], LOWER_CASE] = "auto"
    aliases: Path | None = None
    model: str | None = None
    model_timeout: Annotated[float, Field(gt=0, lt=10**6)] = 60
    openai_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    openai_base_url: str | None = Field(None, validation_alias="OPENAI_BASE_URL")


def load_settings(**given: object) -> Settings:
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})  # type: ignore[arg-type]
    except ValidationError as invalid:
        problem = invalid.errors()[0]
        name = str(problem["loc"][0])
        source = f"--{name}" if given.get(name) else f"BIDWRIGHT_{name.upper()}"
        raise Refusal(
            f"“{problem['input']}” cannot be used.", f"It must be {_FORMS[name]}.", place=source
        ) from invalid
