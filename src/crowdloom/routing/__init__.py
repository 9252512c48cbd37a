"""Which answer to buy next, and when a task is done. `router` is the place to start reading."""
