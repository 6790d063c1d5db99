"""The web server that `serve` starts."""
