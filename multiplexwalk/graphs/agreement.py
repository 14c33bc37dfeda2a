"""How far layers agree with each other."""
