"""Hospital records and office documents, checked by parsers other than seqloom's."""
