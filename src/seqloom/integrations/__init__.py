"""seqloom inside other libraries. Each module needs its library."""
