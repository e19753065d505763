# From the root of the checkout:
#   docker build -f deploy/Dockerfile -t promptcell .
FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /promptcell ./cmd/promptcell
RUN mkdir -m 700 /empty

# No shell and no libc; it has the certificate authorities that OIDC needs.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /promptcell /usr/local/bin/promptcell
# A new volume takes its owner from these folders.
COPY --from=build --chown=65532:65532 /empty /var/cache/promptcell
COPY --from=build --chown=65532:65532 /empty /var/lib/promptcell
ENV PROMPTCELL_CACHE=/var/cache/promptcell
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/promptcell"]
CMD ["serve", "--config", "/etc/promptcell/promptcell.toml", "--http", ":8080", "--log-format", "json"]
