"""`gltrace trim` and `gltrace export`, and the dependency analysis that they share. None of it needs OpenGL."""
