"""`select`: the columns that predict. Measure what each adds, state that as a problem, and solve it exactly."""
