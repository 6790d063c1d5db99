# A studio on PostgreSQL, Redis and two workers. docs/deployment.md says what goes in .env.
name: ladder-studio

x-studio: &studio
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  env_file: .env
  environment:
    DATABASE_URL: postgres://studio:${POSTGRES_PASSWORD:?Set it in .env}@postgres/studio
    REDIS_URL: redis://redis:6379/0
    STUDIO_RUNNER: workers
    STUDIO_RUNS_DIR: /traces
    STUDIO_SECRET_KEY: ${STUDIO_SECRET_KEY:?Set it in .env}
  volumes:
    - home:/data
    - traces:/traces
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *studio
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import os, urllib.parse, urllib.request
          prefix = urllib.parse.urlsplit(os.environ.get("STUDIO_URL", "")).path.rstrip("/")
          urllib.request.urlopen(f"http://127.0.0.1:8000{prefix}/healthz")
      start_period: 60s

  worker:
    <<: *studio
    command: [worker]
    deploy: { replicas: 2 }

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: studio
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, studio]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # Its data does not need to survive a restart.

volumes:
  database:
  home:
  traces:
