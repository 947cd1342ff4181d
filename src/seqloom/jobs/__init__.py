"""`predict` and `redact` over files of any size: in order, on many cores or machines, and able to resume."""
