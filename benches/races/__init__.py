"""One module for each group of races."""
