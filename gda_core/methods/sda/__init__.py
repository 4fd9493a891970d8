"""Spectral domain adaptation: SDA and SDA-DAGL."""
