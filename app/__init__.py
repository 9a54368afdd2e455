"""The command line, the page and the loop that joins sources, the pipeline and outputs."""
