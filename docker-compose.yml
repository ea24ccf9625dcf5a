# Put POSTGRES_PASSWORD and ISOPLETH_API_KEYS into .env first, as docs/operations.md shows.
name: isopleth

x-isopleth: &isopleth
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [private]
  # The sentence models, which are downloaded when first used.
  volumes: ["models:/models"]
  # Longer than ISOPLETH_DRAIN_SECONDS, so that work in hand ends or is handed back.
  stop_grace_period: 30s
  environment: &settings
    ISOPLETH_DATABASE_URL: postgresql://isopleth@postgres:5432/isopleth
    ISOPLETH_BROKER_URL: redis://redis:6379/0
    PGPASSWORD: ${POSTGRES_PASSWORD:?Put a password for the database into .env}

x-after-migration: &after-migration
  migrate: {condition: service_completed_successfully}
  redis: {condition: service_healthy}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300, -c, max_wal_size=4GB]
    environment:
      POSTGRES_USER: isopleth
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a password for the database into .env}
    networks: [private]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=isopleth]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    networks: [private]
    volumes: ["queue:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  migrate:
    <<: *isopleth
    command: [isopleth, migrate]
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *isopleth
    command: [isopleth, api, --host=0.0.0.0, --port=8000]
    restart: unless-stopped
    depends_on: *after-migration
    environment:
      <<: *settings
      ISOPLETH_API_KEYS: ${ISOPLETH_API_KEYS:?Put at least one API key into .env}
    networks: [private, public]
    ports: ["${ISOPLETH_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *isopleth
    command: [isopleth, worker]
    restart: unless-stopped
    depends_on: *after-migration
    # It publishes no port, and goes out only for a sentence model, or to query Prometheus.
    networks: [private, public]
    healthcheck:
      test: [CMD, isopleth, migrate, --check]
      interval: 60s
      start_period: 30s

networks:
  private: {internal: true}
  public: {}

volumes:
  database: {}
  models: {}
  queue: {}
