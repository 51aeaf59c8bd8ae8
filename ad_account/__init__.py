"""An advertising account as columns: its campaigns, targets, catalog, metrics and money."""
