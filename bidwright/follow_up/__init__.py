"""What became of past runs: their rows, their forecasts, undoing them, and amending the history."""
