"""Verdicts on anyone's bids. They work each limit out from the goals, and never from the controller."""
