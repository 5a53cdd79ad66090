# Readroom and its Ollama. docs/deploying.md explains it and the overrides in deploy/, and
# docs/reference/settings.md lists the variables.
#
# Each entrypoint starts with `setpriv --no-new-privs`, because the snap's Docker starts no
# container that asks the engine for the same thing.
name: readroom

x-ollama: &ollama
  image: ${OLLAMA_IMAGE:-ollama/ollama:0.24.0}
  init: true

services:
  readroom:
    image: ${READROOM_IMAGE:-readroom}
    pull_policy: build
    build:
      context: .
      args:
        BASE_IMAGE: ${BASE_IMAGE:-debian:trixie-slim}
        PIP_OPTIONS: ${PIP_OPTIONS:-}
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      ollama: {condition: service_healthy}
    environment:
      OLLAMA_HOST: http://ollama:11434
      READROOM_MODEL__NAME: ${READROOM_MODEL__NAME:-qwen3}
      READROOM_MODEL__PARALLEL: ${READROOM_MODEL__PARALLEL:-1}
      READROOM_SANDBOX__RUNTIME: docker
      READROOM_SANDBOX__IMAGE: ${READROOM_SANDBOX__IMAGE:-}
      READROOM_SERVER__PUBLIC_URL: ${READROOM_SERVER__PUBLIC_URL:-http://127.0.0.1:${READROOM_PORT:-8750}}
      READROOM_SERVER__TRUSTED_PROXIES: ${READROOM_SERVER__TRUSTED_PROXIES:-}
    ports:
      - 127.0.0.1:${READROOM_PORT:-8750}:8750
    networks: [outside, private]
    volumes:
      - data:/data
      - ${READROOM_REPOS:-./repos}:/repos:ro
      # Whoever controls this container controls the engine, and so its host.
      - type: bind
        source: ${DOCKER_SOCKET:-/var/run/docker.sock}
        target: /var/run/docker.sock
        bind: {create_host_path: false}
    cap_drop: [ALL]
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER]  # Snapshots belong to the sandboxes' user.
    # SELinux would deny it the socket and the repos, and neither may be relabelled.
    security_opt: [label=disable]
    userns_mode: host  # Remapped ids could not use the socket, nor match the sandboxes'.
    healthcheck:
      test: [CMD, python3, -c, "import socket; socket.create_connection(('127.0.0.1', 8750), 5)"]
      interval: 10s
      start_period: 5m

  # It sees code, so it has no route out and no published port.
  ollama:
    <<: *ollama
    entrypoint: [setpriv, --no-new-privs, ollama]
    command: [serve]
    volumes:
      - models:/root/.ollama
    restart: unless-stopped
    depends_on:
      pull: {condition: service_completed_successfully}
    environment:
      OLLAMA_HOST: 0.0.0.0:11434
      OLLAMA_NO_CLOUD: "1"
      OLLAMA_NUM_PARALLEL: ${READROOM_MODEL__PARALLEL:-1}
    networks: [private]
    healthcheck:
      test: [CMD, ollama, list]
      interval: 5s
      start_period: 1m

  pull:
    <<: *ollama
    entrypoint: [setpriv, --no-new-privs, sh, /pull-model, "${READROOM_MODEL__NAME:-qwen3}"]
    volumes:
      - models:/root/.ollama
      - ./deploy/pull-model:/pull-model:ro,z
    environment:
      OLLAMA_HOST: 127.0.0.1:11434
    networks: [outside]

networks:
  outside:
  private:
    internal: true

volumes:
  data:
  models:
