# Tally, with its state in PostgreSQL. In this folder:
#   cp .env.example .env    # and fill it in
#   docker compose up --detach --build
name: tally

services:
  tally:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: tally
    # Tally finds tally.toml in its working folder, so `docker compose run tally doctor` does too.
    working_dir: /etc/tally
    env_file: .env
    environment:
      TALLY_STATE: postgres://tally:${STATE_PASSWORD:?set it in .env}@state/tally
      TALLY_LISTEN: 0.0.0.0:8080
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - ./tally.toml:/etc/tally/tally.toml:ro
      - home:/var/lib/tally
    depends_on:
      state:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 45s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    mem_limit: 1g

  state:
    image: postgres:17-bookworm
    environment:
      POSTGRES_USER: tally
      POSTGRES_PASSWORD: ${STATE_PASSWORD:?set it in .env}
    volumes:
      - state:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, as the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tally]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  home:
  state:
