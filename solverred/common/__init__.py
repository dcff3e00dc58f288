"""What every other part uses: the clock, the checks of options, and the wording of messages."""
