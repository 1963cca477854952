"""Files of links, and the graph among a table's rows that they imply."""
