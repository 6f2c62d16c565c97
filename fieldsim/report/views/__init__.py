"""What a picture of a part shows: its cut, its frame, its outlines and its field lines. Nothing here draws."""
