"""The recipe for builtin:ner. docs/model-card.md describes it."""
