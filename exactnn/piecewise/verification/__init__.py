"""Whether a property holds, and how far a point is from another class."""
