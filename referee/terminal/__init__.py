"""People at the table: drawing any game in a terminal, and reading their moves."""
