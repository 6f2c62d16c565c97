"""The geometry behind the pictures: cutting planes, windows, outlines and the field on them. Nothing here draws."""
