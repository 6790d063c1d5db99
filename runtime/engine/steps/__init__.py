"""One step, from planning its nodes and building their prompts to its gate and action."""
