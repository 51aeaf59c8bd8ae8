"""`train`, and putting a pacing model in force."""
