"""Two runs side by side, as a page and in the API."""
