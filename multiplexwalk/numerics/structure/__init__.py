"""The shape of a graph: paths, triangles, communities, entropy and random rewiring."""
