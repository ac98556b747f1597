"""What the fuzzy learners share: the ε-insensitive loss, and words for fuzzy sets."""
