"""The world and its weightless geometry. Blender shares all that lies outside the solver and the stages on it."""
