package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"

	"github.com/codemode-lambda/codemode/shared/auth"
	"github.com/codemode-lambda/codemode/shared/config"
	"github.com/codemode-lambda/codemode/shared/dynamo"
)

// keyTable says where the keys are, beyond what the environment says.
type keyTable struct{ stack, region, profile string }

// with finds the table and does one job on its keys. It puts AWS's failures in terms of what to change.
func (t keyTable) with(ctx context.Context, job func(context.Context, *auth.Keys) error) error {
	settings, err := config.Load(os.Environ())
	if err != nil {
		return err
	}
	name := settings.Table
	if name == "" && t.stack == "" {
		return errors.New("which table? Give --stack with the deployed stack's name, or set CODEMODE_TABLE; dev prints the command for its own")
	}
	cfg, err := t.awsConfig(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if t.stack != "" {
		if name, err = stackOutput(ctx, cfg, t.stack, "TableName"); err != nil {
			return err
		}
	}
	err = job(ctx, auth.NewKeys(dynamo.NewClient(cfg), name))
	if _, missing := errors.AsType[*types.ResourceNotFoundException](err); missing {
		return fmt.Errorf("there is no table %q in %s; check the name, the region and the account", name, cfg.Region)
	}
	if _, fromAWS := errors.AsType[*smithy.OperationError](err); fromAWS {
		return fmt.Errorf("table %q: %w", name, awsCause(err))
	}
	return err
}

func (t keyTable) awsConfig(ctx context.Context) (aws.Config, error) {
	options := []func(*awsconfig.LoadOptions) error{awsconfig.WithRegion(t.region), awsconfig.WithSharedConfigProfile(t.profile)}
	if t.stack == "" && isLocalEndpoint(os.Getenv("AWS_ENDPOINT_URL_DYNAMODB")) {
		// dev's table checks no credentials, and its user may have none.
		options = append(options, awsconfig.WithDefaultRegion("us-east-1"),
			awsconfig.WithCredentialsProvider(credentials.NewStaticCredentialsProvider("local", "local", "")))
	}
	cfg, err := awsconfig.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return cfg, fmt.Errorf("reading the AWS settings: %w", err)
	}
	if cfg.Region == "" {
		return cfg, errors.New("no AWS region: give --region, or set AWS_REGION")
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return cfg, fmt.Errorf("no AWS credentials: sign in as you do for the AWS CLI, or give --profile (%w)", err)
	}
	return cfg, nil
}

func isLocalEndpoint(endpoint string) bool {
	u, err := url.Parse(endpoint)
	return err == nil && config.IsLoopback(u.Hostname())
}

// stackOutput reads one output of a deployed stack.
func stackOutput(ctx context.Context, cfg aws.Config, stack, output string) (string, error) {
	described, err := cloudformation.NewFromConfig(cfg).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &stack})
	if err != nil {
		return "", fmt.Errorf("stack %q in %s: %w", stack, cfg.Region, awsCause(err))
	}
	for _, found := range described.Stacks {
		for _, o := range found.Outputs {
			if aws.ToString(o.OutputKey) == output {
				return aws.ToString(o.OutputValue), nil
			}
		}
	}
	return "", fmt.Errorf("stack %q has no output %s: it is not a codemode stack, or its deployment has not finished", stack, output)
}

// awsCause drops the SDK's layers from around what AWS said, or from around the reason why it was not reached.
func awsCause(err error) error {
	if apiError, ok := errors.AsType[smithy.APIError](err); ok {
		return fmt.Errorf("%s (%s)", apiError.ErrorMessage(), apiError.ErrorCode())
	}
	if unreached, ok := errors.AsType[*net.OpError](err); ok {
		return unreached
	}
	return err
}
