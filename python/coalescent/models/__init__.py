"""What is assumed: the population's history, the mutation process and priors."""
