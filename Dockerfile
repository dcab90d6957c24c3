FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# The context has no Git history, so `skein version` knows only what VERSION says.
ARG TARGETOS TARGETARCH VERSION
# The final image has no shell, so the volume's folder is made here.
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/skein \
    -ldflags="-s -w -X github.com/skein/skein/internal/base/version.stamped=$VERSION" ./cmd/skein \
    && mkdir -p /out/state

# This base brings CA roots, time zones, /tmp and the user 65532.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/skein /usr/local/bin/skein
COPY --from=build --chown=65532:65532 /out/state /var/lib/skein
USER 65532:65532
# A published port does not reach a container's loopback.
ENV XDG_DATA_HOME=/var/lib/skein/data \
    XDG_CACHE_HOME=/var/lib/skein/cache \
    SKEIN_LISTEN=0.0.0.0:7464
VOLUME /var/lib/skein
EXPOSE 7464
HEALTHCHECK --timeout=10s --start-period=30s CMD ["skein", "doctor", "--ready"]
ENTRYPOINT ["skein"]
CMD ["serve"]
