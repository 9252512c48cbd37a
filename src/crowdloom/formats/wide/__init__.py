"""Wide tables: a row for each task and a column for each rater, or the other way round."""
