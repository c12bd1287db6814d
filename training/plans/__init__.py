"""Training plans: which networks train on which tasks, and on what they are validated."""
