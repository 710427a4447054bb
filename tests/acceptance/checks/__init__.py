"""The acceptance checks, one module for each group. `__main__` lists them."""
