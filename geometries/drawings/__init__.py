"""Sections that are drawn in a case file or read from DXF."""
