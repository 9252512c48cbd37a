"""The default method. `model` is the place to start reading."""
