"""The parts of the Metrics page, one module a tab."""
