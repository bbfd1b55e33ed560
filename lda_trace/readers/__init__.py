"""Read users' files and options into the model's types, or raise InputError.

Every input takes two steps. `input_files.read_input` reads a file of any format into a *config*,
which is an unvalidated mapping with the keys of a problem file. `problem_config.parse_problem`
then validates the config and returns a `Problem`. `problem_fields` lists the keys.

A parser takes an unvalidated `value` and its `key`, a path such as `("assignments", 2)` or
`("--alpha",)`. Error messages name the key, and `api.load` converts it to a line number.
"""
