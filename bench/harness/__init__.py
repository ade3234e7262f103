"""The parts of bench/run.py, and of the long campaigns beside it."""
