"""A function for each command. Its flags are the arguments. Each imports what is slow only when it is called."""
