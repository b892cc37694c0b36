"""One HTML file about one run or two, which needs nothing else to open."""
