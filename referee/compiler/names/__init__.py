"""Works out what each name in the rules refers to."""
