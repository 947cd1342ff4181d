"""Starting from a trained model, with `--init`."""
