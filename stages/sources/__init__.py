"""How recordings enter a workspace."""
