"""`run --all`: every account of a store, on Dask."""
