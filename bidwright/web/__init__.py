"""The web app: a skin on the Python API."""
