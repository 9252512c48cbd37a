"""The aggregation models, one to a file. They see arrays only."""
