"""Code that exists only to repeat the numbers and files of ABCreg."""
