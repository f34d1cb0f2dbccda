"""EXAM²: multiple-choice questions, their translations and their images."""
