"""The finite elements: the space of potentials, the weak form and its assembly."""
