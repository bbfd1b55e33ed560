"""The known mistakes, each defined as a change to a correct sampler. Start with `catalog`."""
