"""Which targets are alike across ad groups and products: by match type, and by their keywords' words."""

import numpy as np
import polars as pl

from ad_account.account import Account
from ad_account.columns import Integers, folded
from ad_account.records import KEYWORD_MATCH_TYPES

_WORDS_EACH = 3


def clusters_of(account: Account) -> Integers:
    """(target, slot) cluster numbers, or 0 for none: the sort of target, then its three rarest shared words.

    Rare words say most: in "cheap glass teapot", the product already accounts for "glass" and "teapot".
    """
    targets = account.targets.select("match_type", text=folded(pl.col("text")))
    sort = targets.select(pl.when(match_type="auto").then("text").otherwise("match_type").rank("dense"))
    words = shared_words(targets["text"], targets["match_type"].is_in(KEYWORD_MATCH_TYPES))
    return np.column_stack([sort.to_series().to_numpy(), words])


def shared_words(texts: pl.Series, worded: pl.Series) -> Integers:
    """(text, slot) numbers of the rarest words that each `worded` text shares with another, or 0."""
    words = (
        texts.to_frame("text")
        .with_row_index("row")
        .filter(worded)
        .select("row", word=pl.col("text").str.split(" ").list.unique())
        .explode("word", empty_as_null=False)
    )
    shared = (
        words.group_by("word")
        .len("uses")
        .sort("word")
        .with_row_index("cluster", 1)
        .filter(pl.col("uses") > 1)
    )
    words = (
        words.join(shared, on="word")
        .select("row", "uses", "cluster")
        .sort("row", "uses", "cluster")
        # A word's place among its text's words. A window over each text is many times slower.
        .with_row_index()
        .with_columns(slot=pl.col("index") - pl.col("row").search_sorted(pl.col("row"), "left"))
        .filter(pl.col("slot") < _WORDS_EACH)
    )
    clusters = np.zeros((len(texts), _WORDS_EACH), np.int64)
    clusters[words["row"].to_numpy(), words["slot"].to_numpy()] = words["cluster"].to_numpy()
    return clusters
