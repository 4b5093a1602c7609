name: triggerfish

services:
  triggerfish:
    image: ${TRIGGERFISH_IMAGE:-triggerfish:local}
    build:
      context: ${TRIGGERFISH_CONTEXT:-../..}
      dockerfile: deploy/docker/Dockerfile
    restart: unless-stopped
    init: true
    environment:
      TZ: ${TZ:-UTC}
      # A published port does not reach the container's own loopback.
      TRIGGERFISH_TIDEPOOL_HOST: 0.0.0.0
    ports:
      # The same number on both sides, since the sign-in link names it.
      - 127.0.0.1:18790:18790
    extra_hosts:
      - host.docker.internal:host-gateway
    volumes:
      - data:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    logging:
      driver: json-file
      options:
        max-size: 10m

volumes:
  data:
    name: triggerfish-data
