"""What each formula says in its context, and whether that is so."""
