"""How much input Bidwright takes. Each limit lies well above real use, and is checked before the work."""

MEGABYTE = 2**20
LARGEST_FILE, LARGEST_UNPACKED = 1024 * MEGABYTE, 2048 * MEGABYTE
MOST_ROWS = 10_000_000
LARGEST_GOALS_FILE = 2 * MEGABYTE
MOST_GOALS, MOST_VALUES_IN_GOALS = 500, 200_000
