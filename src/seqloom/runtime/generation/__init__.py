"""Reading and writing a text token by token, with a language model."""
