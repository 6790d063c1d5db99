"""A log as an OpenTelemetry trace, by the semantic conventions for generative AI."""
