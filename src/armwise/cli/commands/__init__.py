"""One thin module for each command, which imports its feature only when it runs. `main.py` lists them."""
