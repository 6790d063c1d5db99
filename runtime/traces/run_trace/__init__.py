"""The run trace: one summary of an ended run, in the format of the Cori workflow runner."""
