"""What changed between two texts: by line for a ladder or a slate, by word for a prompt or an answer."""
