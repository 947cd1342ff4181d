"""Finding identifiers: by a tagger, by their form, from lists, and where they repeat."""
