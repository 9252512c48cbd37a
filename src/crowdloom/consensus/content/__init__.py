"""What the tasks' content says of their classes. `panel` is the place to start reading."""
