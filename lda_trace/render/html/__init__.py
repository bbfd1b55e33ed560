"""The HTML format: the player, the worksheet form and notebook output.

`markup` renders sections, and `document` assembles them with the templates, styles and scripts.
"""
