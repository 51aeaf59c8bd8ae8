"""The routes, a module for each tab."""
