"""Changes other than bids and pauses: worked out in every run, and uploaded only by choice."""
