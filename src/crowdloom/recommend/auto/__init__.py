"""The default recommender: signals, and a blend of them that is learned from the history."""
