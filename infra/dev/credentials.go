package dev

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/codemode-lambda/codemode/shared/bundle"
	"github.com/codemode-lambda/codemode/shared/config"
)

// needsAWSAccount reports whether an API's secret is in Secrets Manager, or its requests are signed and leave this machine.
func needsAWSAccount(api *config.API) bool {
	address, _ := url.Parse(api.APIURL) // config has checked it
	return api.APISecret == "" && (api.APISecretARN != "" || !config.IsLoopback(address.Hostname()))
}

// loadAWSConfig returns what signs requests to the APIs. Unless one of them or the webhook's secret needs an AWS account,
// it reads only the environment, and uses placeholder credentials if that has none.
func loadAWSConfig(ctx context.Context, settings *config.Settings, apis *bundle.Bundle) (aws.Config, error) {
	if settings.ApprovalWebhookSecretARN == "" && !slices.ContainsFunc(apis.Names(), func(name string) bool {
		api, err := settings.ForAPI(name)
		return err == nil && needsAWSAccount(api)
	}) {
		env, err := awsconfig.NewEnvConfig()
		if !env.Credentials.HasKeys() {
			env.Credentials = aws.Credentials{AccessKeyID: "AKIDTHROWAWAY", SecretAccessKey: "throwaway"}
		}
		return aws.Config{Region: cmp.Or(env.Region, "us-east-1"), Credentials: credentials.StaticCredentialsProvider{Value: env.Credentials}}, err
	}
	awsConfig, err := awsconfig.LoadDefaultConfig(ctx)
	if err != nil || apis.HasNames() { // missing credentials fail only the requests of the named APIs that need them
		return awsConfig, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if _, err := awsConfig.Credentials.Retrieve(ctx); err != nil {
		return awsConfig, fmt.Errorf("calls to this API need AWS credentials, or for an API outside IAM %sAPI_SECRET: %w", config.Prefix, err)
	}
	return awsConfig, nil
}
