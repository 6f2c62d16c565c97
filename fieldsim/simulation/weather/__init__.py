"""What the weather does to the air and to each surface of a part."""
