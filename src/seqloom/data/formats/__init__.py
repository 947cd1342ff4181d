"""A file for each format. `registry` lists them, and everything that reads or writes data goes by that list."""
