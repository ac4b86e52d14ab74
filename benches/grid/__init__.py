"""The parts of races/grid.py: its inputs, its cells, the interfaces that time them, their peers, and its tables."""
