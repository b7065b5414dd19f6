# PostgreSQL, two servers and a gateway, on one machine. docs/operations.md says how to start it.
#
# The containers do without TLS on their own network, and their ports open only on this machine's loopback.
name: evidenced

x-evidenced: &evidenced
  build: ..
  restart: unless-stopped
  # The calls under way get ten seconds.
  stop_grace_period: 15s

x-server: &server
  <<: *evidenced
  depends_on: [postgres]
  environment:
    EVIDENCED_CLUSTER: postgres://evidenced@postgres/evidenced?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?put it in deploy/.env}
    EVIDENCED_KEY: ${EVIDENCED_KEY:?put it in deploy/.env}
    EVIDENCED_SIGNING_KEY: ${EVIDENCED_SIGNING_KEY:?put it in deploy/.env}
  networks:
    default:
      # One name for whichever servers are running.
      aliases: [servers]

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: evidenced
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]

  server-1:
    <<: *server
    command: [serve, --allow-plaintext, --advertise, "http://server-1:8870"]
    ports: ["127.0.0.1:8870:8870"]
    volumes: ["server-1:/data"]

  server-2:
    <<: *server
    command: [serve, --allow-plaintext, --advertise, "http://server-2:8870"]
    ports: ["127.0.0.1:8872:8870"]
    volumes: ["server-2:/data"]

  gateway:
    <<: *evidenced
    depends_on: [server-1, server-2]
    command: [gateway, --allow-plaintext, --server, "http://servers:8870"]
    environment:
      EVIDENCED_UPSTREAM: ${EVIDENCED_UPSTREAM:-https://api.openai.com/v1}
      EVIDENCED_KEY: ${EVIDENCED_KEY:?put it in deploy/.env}
    ports: ["127.0.0.1:8871:8871"]

volumes:
  postgres:
  server-1:
  server-2:
