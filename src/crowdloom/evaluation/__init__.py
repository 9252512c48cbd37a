"""Methods side by side, and simulated crowds."""
