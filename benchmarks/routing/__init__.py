"""What the router saves on real crowds, and how fast it is."""
