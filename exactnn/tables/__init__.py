"""Tables of labelled rows, as every question about data takes them."""
