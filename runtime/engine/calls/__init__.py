"""Model calls: the request, where its reply comes from, and what it costs."""
