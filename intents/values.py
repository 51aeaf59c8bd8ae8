"""The numbers and names that goals are made of, as people write them."""

import re
from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, StringConstraints

# Up to here a bare number is a fraction (1.5 is 150%). Beyond, it might be a percentage or a ROAS.
_LARGEST_BARE_FRACTION = 2
_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)(e-?\d+)?", re.IGNORECASE)


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


def _read_fraction(value: object) -> Decimal:
    text = str(value).strip()
    number = re.sub(r",(?=\d{1,2}$)", ".", text.removesuffix("%").strip())
    if not _NUMBER.fullmatch(number):
        raise ValueError(f'{text!r} is not a percentage; write it like "30%" or 0.30')
    if text.endswith("%"):
        return Decimal(number) / 100
    if Decimal(number) > _LARGEST_BARE_FRACTION:
        raise ValueError(
            f'a bare {text} is ambiguous; write "{text}%" or {Decimal(number) / 100} if that is what you mean'
        )
    return Decimal(number)


def _write_fraction(value: Decimal) -> float | str:
    return float(value) if value <= _LARGEST_BARE_FRACTION else f"{value * 100:f}%"


def _read_amount(value: object) -> Decimal:
    text = str(value).strip()
    if not _NUMBER.fullmatch(text):
        raise ValueError(
            f"{text!r} is not an amount; write it like 1250.50, with no symbol or thousands mark"
        )
    return Decimal(text)


Fraction = Annotated[
    Decimal,
    Field(le=100),
    BeforeValidator(_read_fraction),
    PlainSerializer(_write_fraction, when_used="json"),
]
Amount = Annotated[
    Decimal, Field(lt=10**12), BeforeValidator(_read_amount), PlainSerializer(float, when_used="json")
]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
# One name may stand for a list of one.
ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)
Names = Annotated[tuple[Name, ...], ONE_OR_MORE]
LOWER_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
