"""Greedy decoding under a grammar, which also finds the reading that came second.

On a CPU a step's time goes in reading the weights, so checking several tokens costs no more than one.
So each step also feeds a guess at what follows: what the grammar forces, then the message's next words.
"""

from dataclasses import dataclass

import torch
from llguidance import LLMatcher, LLTokenizer
from transformers import DynamicCache, PreTrainedModel

_LONGEST_GUESS = 7


@dataclass(frozen=True)
class Fork:
    """The token that came second at some position. `odds` are its probability over the winner's."""

    position: int
    token: int
    odds: float


@dataclass(frozen=True)
class Decoded:
    tokens: list[int]
    forks: list[Fork]
    finished: bool


class Decoder:
    """Decodes from one prompt, keeping the cache so that a second reading pays only for its own tokens."""

    def __init__(
        self, model: PreTrainedModel, vocabulary: LLTokenizer, grammar: str, prompt: list[int]
    ) -> None:
        self._model, self._vocabulary, self._grammar, self._prompt = model, vocabulary, grammar, prompt
        self._cache = DynamicCache()
        self._cached: list[int] = []
        self._separator = vocabulary.tokenize_str(";")

    def decode(self, start: list[int], most_tokens: int) -> Decoded:
        tokens, forks, matcher = list(start), [], LLMatcher(self._vocabulary, self._grammar, log_level=0)
        matcher.consume_tokens(tokens)
        while tokens[-1:] != [self._vocabulary.eos_token] and len(tokens) < most_tokens:
            guess = self._guess(matcher, tokens)
            for logits, guessed in zip(self._logits(tokens, guess), [*guess, None], strict=True):
                allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
                scores, (best, second) = logits.masked_fill(allowed[: len(logits)] == 0, -torch.inf).topk(2)
                forks.append(Fork(len(tokens), int(second), float((scores[1] - scores[0]).exp())))
                tokens.append(int(best))
                matcher.consume_token(tokens[-1])
                if tokens[-1] != guessed:
                    break
        return Decoded(tokens, forks, finished=tokens[-1] == self._vocabulary.eos_token)

    def _guess(self, matcher: LLMatcher, tokens: list[int]) -> list[int]:
        forced = matcher.compute_ff_tokens()
        so_far = tokens + forced
        copies = [self._prompt[at + 1 :] for at, token in enumerate(self._prompt) if so_far[-1:] == [token]]
        guesses = [(forced + rest)[:_LONGEST_GUESS] for rest in (*copies, self._separator)]
        return max((guess[: matcher.validate_tokens(guess)] for guess in guesses), key=len)

    @torch.inference_mode()
    def _logits(self, tokens: list[int], guess: list[int]) -> torch.Tensor:
        """(1 + guess, vocabulary): for the token after `tokens`, and after each one guessed."""
        known = self._prompt + tokens
        pairs = enumerate(zip(known[:-1], self._cached, strict=False))
        kept = next((at for at, (new, old) in pairs if new != old), min(len(known) - 1, len(self._cached)))
        if kept < len(self._cached):
            self._cache.crop(kept - len(self._cached))
        self._cached = known + guess
        inputs = torch.tensor([self._cached[kept:]], device=self._model.device)
        output = self._model(inputs, cache=self._cache, logits_to_keep=len(guess) + 1)
        logits: torch.Tensor = output.logits[0].float().cpu()
        return logits
