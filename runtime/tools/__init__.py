"""What a step can use besides a model."""
