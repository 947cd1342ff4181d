"""De-identification: finding identifiers, replacing them, and measuring what is left."""
