"""The lessons and exercises of the Learn page: each turns a scene into a board, with the engine's numbers."""
