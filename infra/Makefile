# sam build runs build-<logical id> at the root of a copy of the project, with ARTIFACTS_DIR set. By hand:
#
#   make -f infra/Makefile build-McpFunction ARTIFACTS_DIR=/tmp/out [ARCHITECTURE=x86_64]

# SAM does not tell a Makefile the function's architecture, so it is read from the template.
ARCHITECTURE = $(shell sed -n 's/^ *Architectures: *\[ *\([a-z0-9_]*\) *\].*/\1/p' template.yaml)

GOARCH_arm64 = arm64
GOARCH_x86_64 = amd64
TARGET = $(or $(GOARCH_$(ARCHITECTURE)),$(error template.yaml needs one line "Architectures: [arm64]" or "Architectures: [x86_64]"))

COMPILE = CGO_ENABLED=0 GOOS=linux GOARCH=$(TARGET) go build -trimpath -tags lambda.norpc -ldflags='-s -w' -o "$${ARTIFACTS_DIR:?}/bootstrap"

# Private certificate authorities for the function to trust.
CERTIFICATES = $(wildcard infra/certs/*.crt)

.PHONY: build-McpFunction build-ExampleFunction build-LocalFunction index

build-McpFunction build-LocalFunction: index
	$(COMPILE) ./functions/mcp
	$(if $(CERTIFICATES),install -d "$$ARTIFACTS_DIR/certs" && install -m 644 infra/certs/*.crt "$$ARTIFACTS_DIR/certs")

build-ExampleFunction:
	$(COMPILE) ./functions/exampleapi

# sam local runs the function on this machine's own processor.
build-LocalFunction: TARGET = $(shell go env GOHOSTARCH)

# Always anew, so that the function never ships an index older than the contract.
# Fails if template.yaml is stale, or if the contracts differ from codemode.lock.
index:
	GOOS= GOARCH= go run ./infra/codemode template --check
	GOOS= GOARCH= go run ./infra/codemode index
