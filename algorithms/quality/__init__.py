"""How good a clustering is, what sets its clusters apart, and how it relates to another."""
