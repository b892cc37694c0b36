"""The parts of the Duplicates page, one module a tab."""

TABS = ("Found twice", "Try suppression", "What each threshold costs", "Who is at fault?")
