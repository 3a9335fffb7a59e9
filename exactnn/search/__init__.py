"""Branch and bound, shared by optima and properties. docs/pruning.md describes it."""
