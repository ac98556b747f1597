"""The bundled grammars, read through `importlib.resources`."""
