"""What people do to a run: pause, edit, preview, fork and replay."""
