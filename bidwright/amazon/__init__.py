"""Amazon's files: reading its exports and writing its upload sheet."""
