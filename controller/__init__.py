"""Goals to bids. Only `front` knows accounts and goals; the rest is batched torch, on any device."""
