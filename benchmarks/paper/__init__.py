"""The experiments of the CrowdMKT paper, with its simulated crowd: see docs/paper.md."""
