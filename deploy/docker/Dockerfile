# From the root of the repository: docker build -f deploy/docker/Dockerfile -t triggerfish:local .
FROM docker.io/library/golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN make build VERSION="$VERSION" && install -d -m 700 /volume/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /src/bin/tfctl /src/bin/triggerfishd /usr/local/bin/
# install.sh takes these from the image, so they always match it.
COPY --from=build /src/LICENSE /src/deploy/docker/compose.yaml /src/deploy/docker/triggerfish /usr/share/triggerfish/
# A new volume takes its owner and mode from this folder.
COPY --from=build --chown=65532:65532 /volume/ /
ENV TRIGGERFISH_DATA_DIR=/data TRIGGERFISH_SECRETS=file HOME=/home/nonroot
USER 65532:65532
VOLUME /data
EXPOSE 18790
HEALTHCHECK --interval=30s --timeout=10s --start-period=1m CMD ["/usr/local/bin/tfctl", "status"]
ENTRYPOINT ["/usr/local/bin/triggerfishd"]
