// Command mcp is the Lambda function. Run `go run ./infra/codemode index` before you build it.
package main

import "github.com/codemode-lambda/codemode/shared/app"

// index is set by index.gen.go, which that command writes.
var index string

func main() { app.Main(index) }
