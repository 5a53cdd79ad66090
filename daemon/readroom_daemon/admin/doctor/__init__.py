"""`readroom doctor`: tries each thing that a question depends on, and says how to mend it."""
