"""Write exports and saved states without losing an existing file or the result of a run.

Start at `outputs.write_outputs`, which every command and Python method writes through.
"""
