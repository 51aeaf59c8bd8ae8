"""Words and a catalog to proposed goals, and questions to answers. The model points; code computes."""
