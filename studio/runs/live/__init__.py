"""Following runs: from a commit in any process to a reader in this one."""
