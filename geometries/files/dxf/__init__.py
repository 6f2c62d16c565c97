"""Reading DXF: file → strokes → a network of edges → areas and lines."""
