"""The store: append-only tables, their migrations, and transactions. Callers own the transaction."""
