"""Sample inputs and helpers that several test modules of the readers share."""

from lda_trace.readers.problem_config import serialize_problem

SURVEY_CSV = (
    'id,group,answer\n1,0,"Buses run late,\nand fares rise"\n2,1,Note: parks need benches\n'
)
NEWS_TSV = 'n-1\t2001\tboats leave the harbour\nn-2\t2001\tnets "dry in\nn-3\t2002\tbread\n'
# As R's write.table writes it: the column of row names has no heading.
R_TSV = '"id"\t"text"\n"1"\t"r1"\t"a b"\n"2"\t"r2"\tNA\n"3"\t"r3"\t"c"\n'
LDAC_COUNTS = "2 0:5 1:1\n2 1:2 2:4\n"
UCI_COUNTS = "2\n3\n4\n1 1 3\n1 2 1\n2 2 2\n2 3 4\n"


def get_comparable_config(problem):
    """Return the keys of `problem`, with lists in place of values that `==` cannot compare."""
    return serialize_problem(problem) | {
        "documents": problem.documents,
        "assignments": problem.assignments,
        "vocabulary": problem.vocabulary,
    }
