"""Immutable integer-coded answers and features, with their id vocabularies."""
