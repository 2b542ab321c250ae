"""The networks that propose each fighter's action, root motion and pose, behind one interface."""
