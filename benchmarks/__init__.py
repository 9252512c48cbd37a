"""Every figure in docs/benchmarks.md, measured beside crowd-kit."""
