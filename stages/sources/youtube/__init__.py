"""Finds and downloads Creative Commons videos."""
