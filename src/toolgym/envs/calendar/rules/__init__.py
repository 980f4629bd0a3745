"""How the calendar behaves: who sees what, and what a write sets off."""
