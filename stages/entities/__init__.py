"""What every provider needs to locate named entities."""
