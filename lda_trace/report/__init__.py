"""The content of every page: its wording, its rounding, and what an excerpt omits.

The builders here return a `Report`, and the renderers in `lda_trace.render` only lay it out, so
all output formats show the same text and numbers.

    page, inline                          the page model: blocks, and the text inside them
    names, numbers, equation              labels, numbers and mathematical symbols as text
    animation                             the frames in which a step is revealed
    state_panels, calculation             the two halves of a step: the state and the weights
    header, step, summary                 the sections of a trace, in order
    worksheet, why, posterior             the sections of the other reports
"""
