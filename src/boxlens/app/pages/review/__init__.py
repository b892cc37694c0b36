"""The parts of the Review page, one module a tab."""
