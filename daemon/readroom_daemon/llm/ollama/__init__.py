"""The model backend for Ollama."""
