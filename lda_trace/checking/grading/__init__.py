"""Grading of worksheets, with one point for each question.

`grader` takes a student's file through three stages: `submission` matches its records to the
questions, `scoring` scores each answer, and `causes` explains each lost point. `undetectable` finds
mistakes that would still earn points, and `directory` grades the files of a whole class.

A question is one step of the sampler. `steps` always holds step indexes, counted from 0.
"""
