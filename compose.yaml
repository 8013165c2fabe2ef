# The service on a Neo4j of its own. docs/operations.md has the steps.
services:
  neo4j:
    image: neo4j:5.26
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?choose a password of at least 8 characters}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j:/data
    healthcheck:
      test: [CMD, bash, -c, ": > /dev/tcp/127.0.0.1/7474"]
      interval: 5s
      retries: 36

  graphcf:
    build: .
    restart: unless-stopped
    command: [serve, "bolt://neo4j:7687", --host, 0.0.0.0]
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?choose a password of at least 8 characters}
      GRAPHCF_TOKEN: ${GRAPHCF_TOKEN:?choose a token for the service}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - ${GRAPHCF_FILES:-./examples}:/data:ro
    depends_on:
      neo4j:
        condition: service_healthy

volumes:
  neo4j:
