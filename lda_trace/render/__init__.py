"""Convert a `Report` to text, with one module or subpackage for each output format.

`formats` selects the renderer. `layout` and `graphics` hold what several formats share.
"""
