"""Round robins between bots: who meets whom, playing the matches, keeping them, and rating the bots."""
