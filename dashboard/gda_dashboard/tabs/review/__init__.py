"""The Review tab: a table of predictions, and a queue of nodes to label."""
