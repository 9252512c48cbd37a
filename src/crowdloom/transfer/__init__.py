"""Knowledge from related domains: the shared dictionary."""
