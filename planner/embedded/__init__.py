"""The model that runs on the user's own machine: SmolLM2 with an adapter that has learned to point."""
