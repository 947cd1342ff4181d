"""An engine for each task. The package works with these, and users with the `Model` around one."""
