"""From histories to lists: ids and content on the way in, tables on the way out."""
