"""Which model reads the messages."""

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr
lazy from langchain_openai import ChatOpenAI

from ad_account.errors import Refusal
lazy from planner.embedded.chat_model import EmbeddedModel

EMBEDDED = "embedded"
DEFAULT_HOSTED = "gpt-5.4-mini"
# Room for a reasoning model to think, and an end to a small one that loops.
_MOST_TOKENS = 4000


def open_model(
    name: str | None, key: SecretStr | None, url: str | None, timeout: float, device: str
) -> BaseChatModel:
    """Each is imported only if chosen, since either takes over a second."""
    if name == EMBEDDED or not (name or key or url):
        return EmbeddedModel(device=device)
    if not (key or url):
        raise Refusal(
            f"“{name}” needs a provider.",
            "Set OPENAI_API_KEY or OPENAI_BASE_URL, or leave BIDWRIGHT_MODEL unset for the embedded model.",
            place="BIDWRIGHT_MODEL",
        )
    return ChatOpenAI(
        model=name or DEFAULT_HOSTED,
        api_key=key or SecretStr("none"),
        base_url=url or "https://api.openai.com/v1",
        timeout=timeout,
        max_retries=2,
        max_completion_tokens=_MOST_TOKENS,
        # Other servers ignore the schema on the Responses API, and sample by default.
        use_responses_api=False if url else None,
        temperature=0 if url else None,
    )
