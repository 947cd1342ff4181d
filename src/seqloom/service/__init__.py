"""The HTTP service of `seqloom serve`."""
