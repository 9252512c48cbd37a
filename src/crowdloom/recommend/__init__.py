"""The recommenders, one to a file. They see arrays only."""
