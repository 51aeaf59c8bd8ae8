"""How the embedded model's adapter is made. `python -m planner.training` makes it again."""
