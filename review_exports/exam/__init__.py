"""Sends an exam's questions, translations and images out for review, and reads them back."""
