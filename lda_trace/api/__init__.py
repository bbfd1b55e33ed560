"""The public Python functions, one module for each. The command line is a thin layer over them."""
