"""What a manager looks at and does between a run and its upload: pages of rows, edits, and views of goals."""
