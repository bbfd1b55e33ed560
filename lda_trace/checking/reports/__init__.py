"""The sections that show a diagnosis or a grade."""
