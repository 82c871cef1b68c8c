"""The recursion and the step-by-step sampler under several populations, or a process written in Python."""
