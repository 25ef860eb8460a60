"""What the user adds to a run about its places: other spellings, and a places file."""
