"""Finding runs, and the page that lists them."""
