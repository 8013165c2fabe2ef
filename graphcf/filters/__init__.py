"""What a request can ask of items: attributes that they must have, and where they must be."""
