"""Task content to vectors."""
