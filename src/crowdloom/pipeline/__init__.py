"""A whole fit, its result, and that result saved."""
