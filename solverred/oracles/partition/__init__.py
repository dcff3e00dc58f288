"""The oracle for criteria that rest on equality, under which attributes partition the rows."""
