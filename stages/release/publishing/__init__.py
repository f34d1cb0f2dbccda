"""Checking a finished release, and putting it on the Hub."""
