"""Other tools, each with the settings that its own documentation suggests."""
