"""From a solved case to its voltage: a physics estimate, a learned correction and an interval."""
