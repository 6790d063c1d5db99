"""The ladder runtime. It needs no Django: `runtime.run.Run` is the way in, and docs/library.md has an example."""
