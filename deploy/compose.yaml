# Skein with Neo4j. docs/deploy.md tells how to start it.
name: skein

services:
  skein:
    build: ..
    restart: unless-stopped
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      SKEIN_CONFIG: /etc/skein/config.toml
      SKEIN_STORE: bolt://neo4j:7687
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?set it in deploy/.env, with 8 characters or more}
    env_file: # the secrets of the sources, and SKEIN_METRICS_TOKEN
      - path: .env
        required: false
    ports:
      - 127.0.0.1:7464:7464
    volumes:
      - ./config.toml:/etc/skein/config.toml:ro
      - skein:/var/lib/skein
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck: # /readyz
      test: [CMD, skein, doctor, --ready]
      interval: 10s
      timeout: 10s
      start_period: 30s
    stop_grace_period: 30s

  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set it in deploy/.env, with 8 characters or more}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j:/data
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/7687"]
      interval: 5s
      retries: 24
    stop_grace_period: 1m

volumes:
  skein:
  neo4j:
