"""Controls, plots and containers, with their JavaScript and CSS."""
