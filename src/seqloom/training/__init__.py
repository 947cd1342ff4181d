"""Training: settings, one loop, a file for each task, and the export. Needs the `train` extra."""
