"""What several formats share: columns, keys and spans, and other tools' shapes of a row."""
