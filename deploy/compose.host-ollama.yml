# Uses an Ollama that already runs on the host, as on a Mac, where containers get no GPU.
services:
  readroom:
    depends_on: !reset {}
    environment:
      OLLAMA_HOST: http://host.docker.internal:${HOST_OLLAMA_PORT:-11434}
    extra_hosts:
      - host.docker.internal:host-gateway
  ollama:
    profiles: [unused]
  pull:
    profiles: [unused]
