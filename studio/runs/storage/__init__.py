"""The stored log: reading it, writing it, and the threads that do so."""
