"""Round robins between bots: who meets whom, playing the matches, and keeping them in a folder."""
