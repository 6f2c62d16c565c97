"""Where discharges start in a solved field, and the routes that they can take between the conductors."""
