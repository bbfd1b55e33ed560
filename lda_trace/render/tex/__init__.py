"""The TeX formats: `article` for paper and `beamer` for slides.

Both build on `blocks`, `inline`, `math` and `escaping`. Markdown uses `math` too.
"""
