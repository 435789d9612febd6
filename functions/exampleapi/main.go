// Command exampleapi is the example API as a Lambda function, behind a function URL that only codemode's role may call.
package main

import (
	"context"
	"log"
	"os"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/codemode-lambda/codemode/functions/exampleapi/example"
	"github.com/codemode-lambda/codemode/shared/server/lambdahttp"
)

func main() {
	table := os.Getenv("EXAMPLE_TABLE")
	if table == "" {
		log.Fatal("EXAMPLE_TABLE must name the API's table")
	}
	aws, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	lambdahttp.Start(example.New(dynamodb.NewFromConfig(aws), table))
}
