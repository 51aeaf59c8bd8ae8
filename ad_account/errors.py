"""The one error that users are meant to see."""


class Refusal(Exception):
    """Input that Bidwright will not act on. Nothing was stored."""

    def __init__(self, cause: str, remedy: str, *, place: str | None = None) -> None:
        self.cause, self.remedy, self.place = cause, remedy, place
        super().__init__(f"{place}: {cause} {remedy}" if place else f"{cause} {remedy}")

    def at(self, place: str) -> Refusal:
        """The same refusal, said to have happened inside `place`."""
        return Refusal(self.cause, self.remedy, place=f"{place}, {self.place}" if self.place else place)
