"""Branch and bound, shared by optima and properties. docs/internals/search.md describes it."""
