"""A simulated cohort with the design of the industrial study."""
