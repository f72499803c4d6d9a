"""From two surveys of one structure to the changes between them."""
