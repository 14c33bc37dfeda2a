"""Node and edge tables to and from files: layout, style, the formats and the viewer."""
