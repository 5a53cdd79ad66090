# Gives Ollama the host's NVIDIA GPUs. It needs the NVIDIA Container Toolkit.
services:
  ollama:
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
