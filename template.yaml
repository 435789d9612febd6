AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: codemode gives AI agents a whole REST API through two MCP tools, search and execute.

Globals:
  Function:
    # arm64 or x86_64. infra/Makefile reads this line. It is not a parameter, since
    # sam deploy could then name one architecture after sam build had compiled for the other.
    Architectures: [arm64]
    Runtime: provided.al2023
    Handler: bootstrap

# Every parameter is optional, and an empty one takes its default: see docs/settings.md.
# Their values go in samconfig.toml.
Parameters:
  ApiUrl:
    Description: Your API's base URL with its base path, such as https://abc123.execute-api.us-east-1.amazonaws.com/prod/v1. Empty deploys the example API.
    Type: String
    Default: ""
    AllowedPattern: "(https://[^?#@ ]+)?"
    ConstraintDescription: must be an https URL with no user, query or fragment
  ApiInvokeArn:
    Description: What the function may call. An API Gateway stage (arn:aws:execute-api:us-east-1:111122223333:abc123/prod/*), a function with a URL, or a VPC Lattice service followed by /*.
    Type: String
    Default: ""
    AllowedPattern: "(arn:aws[a-z-]*:(execute-api:[a-z0-9-]+:[0-9]{12}:[a-z0-9]+/.+|lambda:[a-z0-9-]+:[0-9]{12}:function:[^*?]+|vpc-lattice:[a-z0-9-]+:[0-9]{12}:service/svc-[a-z0-9]+/.+))?"
    ConstraintDescription: must name one API, such as arn:aws:execute-api:us-east-1:111122223333:abc123/prod/*
  ApiSecretHeader:
    Description: The header whose whole value the secret is, such as Authorization. Empty means that the secret is a JSON object.
    Type: String
    Default: ""
  ApiSecretArn:
    Description: For an API outside IAM, the Secrets Manager secret that holds its credentials.
    Type: String
    Default: ""
    AllowedPattern: "(arn:aws[a-z-]*:secretsmanager:[a-z0-9-]+:[0-9]{12}:secret:[^*?]+-[A-Za-z0-9]{6})?"
    ConstraintDescription: must be the secret's full ARN, which ends in a hyphen and six characters
  OAuthIssuer:
    Description: The issuer of OAuth access tokens. Empty accepts API keys alone.
    Type: String
    Default: ""
    AllowedPattern: "(https://[^?#@ ]+)?"
    ConstraintDescription: must be an https URL with no user, query or fragment
  OAuthAudience:
    Description: The audience that tokens must name, usually the output McpUrl.
    Type: String
    Default: ""
  OAuthWorkspaceClaim:
    Description: The claim that names a token's workspace.
    Type: String
    Default: ""
  OAuthScopePrefix:
    Description: A prefix to take off each of a token's scopes.
    Type: String
    Default: ""
  OAuthAdvertisedPrefix:
    Description: A prefix to put before each scope that clients are told to ask for.
    Type: String
    Default: ""
  OAuthScopeClaims:
    Description: The claims that hold a token's scopes, separated by commas.
    Type: String
    Default: ""
  OAuthAdvertisedScopes:
    Description: The scopes that clients are told to ask for, separated by commas, with * for the contract's.
    Type: String
    Default: ""
  OAuthAllowAtHash:
    Description: Accept access tokens that have at_hash or nonce, as Dex's do.
    Type: String
    Default: ""
    AllowedValues: ["", "true", "false"]
  AlarmTopicArn:
    Description: The SNS topic that alarms notify.
    Type: String
    Default: ""
    AllowedPattern: "(arn:aws[a-z-]*:sns:.+)?"
  SubnetIds:
    Description: To run in a VPC, its subnets, separated by commas. They need a route to DynamoDB.
    Type: String
    Default: ""
    AllowedPattern: "(subnet-[0-9a-f]+(,subnet-[0-9a-f]+)*)?"
  SecurityGroupIds:
    Description: To run in a VPC, the function's security groups, separated by commas.
    Type: String
    Default: ""
    AllowedPattern: "(sg-[0-9a-f]+(,sg-[0-9a-f]+)*)?"
  ReservedConcurrency:
    Description: The most instances of the function at once, which also caps its bill. Empty reserves none.
    Type: String
    Default: ""
    AllowedPattern: "[0-9]*"
  MemorySize:
    Description: The function's memory in MB. 1769 buys one whole vCPU.
    Type: Number
    Default: 1769
    MinValue: 1024
    MaxValue: 10240
  LogRetentionDays:
    Description: How long logs are kept, the audit lines among them.
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
  MetricsNamespace:
    Description: The CloudWatch namespace of the function's own metrics. Empty turns off these, the dashboard and their alarms.
    Type: String
    Default: codemode
    AllowedPattern: "[A-Za-z0-9._/-]*"
  DirectApi:
    Description: Whether plain HTTP clients may call the API's own paths. Empty is true for the example, else false.
    Type: String
    Default: ""
    AllowedValues: ["", "true", "false"]
  PublicUrl:
    Description: The origin at which clients reach the function, where that is not its function URL.
    Type: String
    Default: ""
    AllowedPattern: "(https://[^?#@ ]+)?"
    ConstraintDescription: must be an https URL with no user, query or fragment
  AllowedOrigins:
    Description: The origins of web pages that may call the function, separated by commas.
    Type: String
    Default: ""
  DownloadOrigins:
    Description: The origins outside the API to which a read may be redirected, separated by commas.
    Type: String
    Default: ""
  AuditPaths:
    Description: Whether the audit line of a write has its real path, with its ids.
    Type: String
    Default: ""
    AllowedValues: ["", "true", "false"]
  SigningService:
    Description: The service to sign for, where ApiUrl's host does not say.
    Type: String
    Default: ""
  SigningRegion:
    Description: The region to sign for, where ApiUrl's host does not say.
    Type: String
    Default: ""
  RunTimeout:
    Description: The time for one step of a run, in seconds up to 840s or minutes up to 14m.
    Type: String
    Default: ""
    AllowedPattern: "(([1-9][0-9]?|[1-7][0-9]{2}|8[0-3][0-9]|840)s|([1-9]|1[0-4])m)?"
    ConstraintDescription: must be a time such as 45s or 2m, and at most 14m
  RequestsPerMinute:
    Description: Requests for each credential in a clock minute.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  RunsPerMinute:
    Description: Runs for each credential in a clock minute.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxProgramBytes:
    Description: The largest program.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxRequests:
    Description: The most request() calls in one step of a run.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxConcurrentRequests:
    Description: The most requests in flight at once. Empty is 4 for the example, else 50.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxResultBytes:
    Description: The largest result.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxLogLines:
    Description: The most console lines kept.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxLogBytes:
    Description: The most console output kept.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxMemoryBytes:
    Description: The memory of one program. Keep it well under MemorySize.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxBodyBytes:
    Description: The largest body of a request or response.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxRunBodyBytes:
    Description: All the bodies of one run.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxDirectBodyBytes:
    Description: The largest body on the direct API.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxSteps:
    Description: The most steps of one run. 1 turns resuming off.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxRunRequests:
    Description: The most request() calls in all the steps of one run.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"
  MaxStoredBytes:
    Description: The most that one paused run may store.
    Type: String
    Default: ""
    AllowedPattern: "([1-9][0-9]*)?"

# These fail a deployment before it starts, where the function would otherwise fail on every call.
Rules:
  YourApiNeedsOneWayIn:
    RuleCondition: !Not [!Equals [!Ref ApiUrl, ""]]
    Assertions:
      - Assert: !Or
          - !And [!Not [!Equals [!Ref ApiInvokeArn, ""]], !Equals [!Ref ApiSecretArn, ""]]
          - !And [!Equals [!Ref ApiInvokeArn, ""], !Not [!Equals [!Ref ApiSecretArn, ""]]]
        AssertDescription: ApiUrl needs either ApiInvokeArn (for an API behind IAM) or ApiSecretArn.
  TheExampleNeedsNothing:
    RuleCondition: !Equals [!Ref ApiUrl, ""]
    Assertions:
      - Assert: !And
          - !Equals [!Ref ApiInvokeArn, ""]
          - !Equals [!Ref ApiSecretArn, ""]
          - !Equals [!Ref SigningService, ""]
          - !Equals [!Ref SigningRegion, ""]
        AssertDescription: ApiInvokeArn, ApiSecretArn, SigningService and SigningRegion need ApiUrl.
  PairsAreWhole:
    Assertions:
      - Assert: !Or [!Equals [!Ref ApiSecretHeader, ""], !Not [!Equals [!Ref ApiSecretArn, ""]]]
        AssertDescription: ApiSecretHeader needs ApiSecretArn.
      - Assert: !Or
          - !And [!Equals [!Ref OAuthIssuer, ""], !Equals [!Ref OAuthAudience, ""], !Equals [!Ref OAuthWorkspaceClaim, ""], !Equals [!Ref OAuthScopePrefix, ""], !Equals [!Ref OAuthAdvertisedPrefix, ""]]
          - !And [!Not [!Equals [!Ref OAuthIssuer, ""]], !Not [!Equals [!Ref OAuthAudience, ""]]]
        AssertDescription: OAuth needs both OAuthIssuer and OAuthAudience.
      - Assert: !Or
          - !And [!Equals [!Ref SubnetIds, ""], !Equals [!Ref SecurityGroupIds, ""]]
          - !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]
        AssertDescription: SubnetIds and SecurityGroupIds go together.

Conditions:
  UsesExample: !Equals [!Ref ApiUrl, ""]
  UsesInvokeArn: !Not [!Equals [!Ref ApiInvokeArn, ""]]
  UsesSecret: !Not [!Equals [!Ref ApiSecretArn, ""]]
  InVpc: !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]
  ReservesConcurrency: !Not [!Equals [!Ref ReservedConcurrency, ""]]
  HasMetrics: !Not [!Equals [!Ref MetricsNamespace, ""]]
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopicArn, ""]]
  HasUsualRunTimeout: !Or [!Equals [!Ref RunTimeout, ""], !Equals [!Ref RunTimeout, 30s]]
  ShowsExampleDirectly: !And [!Condition UsesExample, !Equals [!Ref DirectApi, ""]]
  LimitsExampleConcurrency: !And [!Condition UsesExample, !Equals [!Ref MaxConcurrentRequests, ""]]

Resources:
  McpFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
      ContextPath: infra
    Properties:
      Description: codemode's MCP server
      CodeUri: .
      Role: !GetAtt McpRole.Arn
      MemorySize: !Ref MemorySize
      # The function ends each step itself, and then needs up to 3 s to store it. This is only a backstop.
      # A template cannot add to RunTimeout, so any but the usual one gets Lambda's longest.
      Timeout: !If [HasUsualRunTimeout, 40, 900]
      ReservedConcurrentExecutions: !If [ReservesConcurrency, !Ref ReservedConcurrency, !Ref AWS::NoValue]
      VpcConfig: !If
        - InVpc
        - SubnetIds: !Split [",", !Ref SubnetIds]
          SecurityGroupIds: !Split [",", !Ref SecurityGroupIds]
        - !Ref AWS::NoValue
      LoggingConfig:
        LogGroup: !Ref McpLogs
      Environment:
        Variables:
          # Go trusts what is here beside the system's bundle. infra/Makefile fills it from infra/certs.
          SSL_CERT_DIR: /var/task/certs
          CODEMODE_API_URL: !If [UsesExample, !Sub "${ExampleUrl.FunctionUrl}v1", !Ref ApiUrl]
          CODEMODE_TABLE: !Ref Table
          CODEMODE_BUCKET: !Ref Bucket
          CODEMODE_SIGNING_SERVICE: !Ref SigningService
          CODEMODE_SIGNING_REGION: !Ref SigningRegion
          CODEMODE_API_SECRET_HEADER: !Ref ApiSecretHeader
          CODEMODE_API_SECRET_ARN: !Ref ApiSecretArn
          CODEMODE_DIRECT_API: !If [ShowsExampleDirectly, "true", !Ref DirectApi]
          CODEMODE_PUBLIC_URL: !Ref PublicUrl
          CODEMODE_ALLOWED_ORIGINS: !Ref AllowedOrigins
          CODEMODE_DOWNLOAD_ORIGINS: !Ref DownloadOrigins
          CODEMODE_AUDIT_PATHS: !Ref AuditPaths
          CODEMODE_OAUTH_ISSUER: !Ref OAuthIssuer
          CODEMODE_OAUTH_AUDIENCE: !Ref OAuthAudience
          CODEMODE_OAUTH_WORKSPACE_CLAIM: !Ref OAuthWorkspaceClaim
          CODEMODE_OAUTH_SCOPE_PREFIX: !Ref OAuthScopePrefix
          CODEMODE_OAUTH_ADVERTISED_PREFIX: !Ref OAuthAdvertisedPrefix
          CODEMODE_OAUTH_SCOPE_CLAIMS: !Ref OAuthScopeClaims
          CODEMODE_OAUTH_ADVERTISED_SCOPES: !Ref OAuthAdvertisedScopes
          CODEMODE_OAUTH_ALLOW_AT_HASH: !Ref OAuthAllowAtHash
          CODEMODE_METRICS_NAMESPACE: !Ref MetricsNamespace
          CODEMODE_RUN_TIMEOUT: !Ref RunTimeout
          CODEMODE_REQUESTS_PER_MINUTE: !Ref RequestsPerMinute
          CODEMODE_RUNS_PER_MINUTE: !Ref RunsPerMinute
          CODEMODE_MAX_PROGRAM_BYTES: !Ref MaxProgramBytes
          CODEMODE_MAX_REQUESTS: !Ref MaxRequests
          # A new account may have only 10 Lambda instances, and each request to the example takes one.
          CODEMODE_MAX_CONCURRENT_REQUESTS: !If [LimitsExampleConcurrency, "4", !Ref MaxConcurrentRequests]
          CODEMODE_MAX_RESULT_BYTES: !Ref MaxResultBytes
          CODEMODE_MAX_LOG_LINES: !Ref MaxLogLines
          CODEMODE_MAX_LOG_BYTES: !Ref MaxLogBytes
          CODEMODE_MAX_MEMORY_BYTES: !Ref MaxMemoryBytes
          CODEMODE_MAX_BODY_BYTES: !Ref MaxBodyBytes
          CODEMODE_MAX_RUN_BODY_BYTES: !Ref MaxRunBodyBytes
          CODEMODE_MAX_DIRECT_BODY_BYTES: !Ref MaxDirectBodyBytes
          CODEMODE_MAX_STEPS: !Ref MaxSteps
          CODEMODE_MAX_RUN_REQUESTS: !Ref MaxRunRequests
          CODEMODE_MAX_STORED_BYTES: !Ref MaxStoredBytes

  # MCP clients send a bearer credential and cannot sign for IAM, so the URL is public
  # and the function checks every caller itself. A function URL needs both permissions.
  McpEndpoint:
    Type: AWS::Lambda::Url
    Properties:
      TargetFunctionArn: !GetAtt McpFunction.Arn
      AuthType: NONE
      InvokeMode: BUFFERED
  McpEndpointPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref McpFunction
      Action: lambda:InvokeFunctionUrl
      Principal: "*"
      FunctionUrlAuthType: NONE
  McpInvokePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref McpFunction
      Action: lambda:InvokeFunction
      Principal: "*"
      InvokedViaFunctionUrl: true

  McpRole:
    Type: AWS::IAM::Role
    Properties:
      Description: codemode signs its calls to the API as this role
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: lambda.amazonaws.com }
            Action: sts:AssumeRole
      Policies:
        - PolicyName: own-state
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt McpLogs.Arn
              - Sid: ReadKeys
                Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike: { dynamodb:LeadingKeys: ["key#*"] }
              - Sid: CountRates
                Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:UpdateItem]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike: { dynamodb:LeadingKeys: ["rate#*"] }
              - Sid: TrackRuns
                Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:UpdateItem]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike: { dynamodb:LeadingKeys: ["run#*", "duplicate#*", "approval#*"] }
              - Sid: StoreRuns
                Effect: Allow
                Action: [s3:PutObject, s3:GetObject, s3:DeleteObject]
                Resource: !Sub ${Bucket.Arn}/*
              - Sid: ListRuns
                Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Bucket.Arn
        - !If
          - UsesExample
          - PolicyName: call-example
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: lambda:InvokeFunctionUrl
                  Resource: !GetAtt ExampleFunction.Arn
                - Effect: Allow
                  Action: lambda:InvokeFunction
                  Resource: !GetAtt ExampleFunction.Arn
                  Condition:
                    Bool: { lambda:InvokedViaFunctionUrl: "true" }
          - !Ref AWS::NoValue
        - !If
          - UsesInvokeArn
          # The ARN is one service's, so only that service's actions take effect.
          - PolicyName: call-api
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: [execute-api:Invoke, vpc-lattice-svcs:Invoke, lambda:InvokeFunctionUrl]
                  Resource: !Ref ApiInvokeArn
                - Effect: Allow
                  Action: lambda:InvokeFunction
                  Resource: !Ref ApiInvokeArn
                  Condition:
                    Bool: { lambda:InvokedViaFunctionUrl: "true" }
          - !Ref AWS::NoValue
        - !If
          - UsesSecret
          - PolicyName: read-api-secret
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: secretsmanager:GetSecretValue
                  Resource: !Ref ApiSecretArn
          - !Ref AWS::NoValue
        - !If
          - InVpc
          # Lambda needs these on all resources. The denial keeps them from the function's own code.
          - PolicyName: join-vpc
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action:
                    - ec2:CreateNetworkInterface
                    - ec2:DescribeNetworkInterfaces
                    - ec2:DescribeSubnets
                    - ec2:DeleteNetworkInterface
                    - ec2:AssignPrivateIpAddresses
                    - ec2:UnassignPrivateIpAddresses
                  Resource: "*"
                - Effect: Deny
                  Action: ec2:*
                  Resource: "*"
                  Condition:
                    ArnLike: { lambda:SourceFunctionArn: !Sub "arn:${AWS::Partition}:lambda:*:${AWS::AccountId}:function:*" }
          - !Ref AWS::NoValue

  # API keys, rate counters and the state of runs. The keys outlive the stack.
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: pk, AttributeType: S }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
      TimeToLiveSpecification: { AttributeName: ttl, Enabled: true }
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }

  # The programs, responses and plans of paused runs. A run may be resumed for seven days from its first object.
  # CloudFormation cannot delete a bucket that holds anything, so it outlives the stack, and empties itself.
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        { BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true }
      OwnershipControls:
        Rules: [{ ObjectOwnership: BucketOwnerEnforced }]
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: { SSEAlgorithm: AES256 } }]
      LifecycleConfiguration:
        Rules: [{ Id: expire-runs, Status: Enabled, ExpirationInDays: 8 }]
  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition:
              Bool: { aws:SecureTransport: "false" }

  # The audit lines outlive the stack too, until their retention ends.
  McpLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # The example API, deployed only while ApiUrl is empty.

  ExampleFunction:
    Type: AWS::Serverless::Function
    Condition: UsesExample
    Metadata:
      BuildMethod: makefile
      ContextPath: infra
    Properties:
      Description: codemode's example API
      CodeUri: .
      Role: !GetAtt ExampleRole.Arn
      MemorySize: 512
      Timeout: 15
      LoggingConfig:
        LogGroup: !Ref ExampleLogs
      Environment:
        Variables:
          EXAMPLE_TABLE: !Ref ExampleTable
  ExampleUrl:
    Type: AWS::Lambda::Url
    Condition: UsesExample
    Properties:
      TargetFunctionArn: !GetAtt ExampleFunction.Arn
      AuthType: AWS_IAM
  ExampleRole:
    Type: AWS::IAM::Role
    Condition: UsesExample
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: lambda.amazonaws.com }
            Action: sts:AssumeRole
      Policies:
        - PolicyName: own-state
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ExampleLogs.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
                Resource: !GetAtt ExampleTable.Arn
  ExampleTable:
    Type: AWS::DynamoDB::Table
    Condition: UsesExample
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: pk, AttributeType: S }
        - { AttributeName: id, AttributeType: S }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
        - { AttributeName: id, KeyType: RANGE }
  ExampleLogs:
    Type: AWS::Logs::LogGroup
    Condition: UsesExample
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # Alarms are for the operator's faults. A program that fails is the agent's business, and raises none.

  ErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The function failed to start, crashed or timed out. Its log has the cause.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{ Name: FunctionName, Value: !Ref McpFunction }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]
  ThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Lambda turned callers away. Raise ReservedConcurrency or the account's quota.
      Namespace: AWS/Lambda
      MetricName: Throttles
      Dimensions: [{ Name: FunctionName, Value: !Ref McpFunction }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]
  UnavailableAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: HasMetrics
    Properties:
      AlarmDescription: Calls were refused because no worker could start, or the table, the bucket, the OAuth issuer or the API's secret could not be reached.
      Namespace: !Ref MetricsNamespace
      MetricName: Unavailable
      Dimensions: [{ Name: Function, Value: !Ref McpFunction }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]
  ApiAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: HasMetrics
    Properties:
      AlarmDescription: The API refused or missed every request for 15 minutes. Check ApiUrl, the function's credentials for it, and the API itself.
      Metrics:
        - Id: failing
          Label: Errors while no request succeeds
          Expression: IF(FILL(successes, 0) > 0, 0, errors)
        - Id: errors
          ReturnData: false
          MetricStat:
            Metric: { Namespace: !Ref MetricsNamespace, MetricName: ApiErrors, Dimensions: [{ Name: Function, Value: !Ref McpFunction }] }
            Stat: Sum
            Period: 900
        - Id: successes
          ReturnData: false
          MetricStat:
            Metric: { Namespace: !Ref MetricsNamespace, MetricName: ApiSuccesses, Dimensions: [{ Name: Function, Value: !Ref McpFunction }] }
            Stat: Sum
            Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]
  PanicsAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: HasMetrics
    Properties:
      AlarmDescription: A bug in codemode failed a call. Its log has the stack.
      Namespace: !Ref MetricsNamespace
      MetricName: Panics
      Dimensions: [{ Name: Function, Value: !Ref McpFunction }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Condition: HasMetrics
    Properties:
      # Dashboards are global, and stacks regional.
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Runs and searches", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["${MetricsNamespace}", "Runs", "Function", "${McpFunction}"],
              ["${MetricsNamespace}", "RunErrors", "Function", "${McpFunction}"],
              ["${MetricsNamespace}", "Searches", "Function", "${McpFunction}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Outcomes of runs", "region": "${AWS::Region}", "period": 300, "metrics": [
              [{"id": "outcomes", "expression": "SEARCH('{\"${MetricsNamespace}\",Code,Function} MetricName=\"Outcomes\" Function=\"${McpFunction}\"', 'Sum', 300)"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Time of a run", "region": "${AWS::Region}", "period": 300, "metrics": [
              ["${MetricsNamespace}", "RunLatency", "Function", "${McpFunction}", {"stat": "p50"}],
              ["${MetricsNamespace}", "RunLatency", "Function", "${McpFunction}", {"stat": "p99"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Requests to the API", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["${MetricsNamespace}", "Requests", "Function", "${McpFunction}"],
              ["${MetricsNamespace}", "Refusals", "Function", "${McpFunction}"],
              ["${MetricsNamespace}", "ApiSuccesses", "Function", "${McpFunction}"],
              ["${MetricsNamespace}", "ApiErrors", "Function", "${McpFunction}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Pauses, plans and decisions", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["${MetricsNamespace}", "Pauses", "Function", "${McpFunction}"],
              ["${MetricsNamespace}", "Plans", "Function", "${McpFunction}"],
              ["${MetricsNamespace}", "Decisions", "Function", "${McpFunction}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Faults", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["${MetricsNamespace}", "AuthFailures", "Function", "${McpFunction}"],
              ["${MetricsNamespace}", "Unavailable", "Function", "${McpFunction}"],
              ["${MetricsNamespace}", "Panics", "Function", "${McpFunction}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Lambda", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["AWS/Lambda", "Errors", "FunctionName", "${McpFunction}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${McpFunction}"],
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${McpFunction}", {"stat": "Maximum"}]]}}
        ]}

Outputs:
  McpUrl:
    Description: The URL to give an MCP client. Add /readonly to hide and refuse writes.
    Value: !Sub ${McpEndpoint.FunctionUrl}mcp/code
  ApprovalsUrl:
    Description: The page on which a person approves or denies an agent's writes.
    Value: !Sub ${McpEndpoint.FunctionUrl}approvals
  RoleArn:
    Description: The role that your API should admit, and no other.
    Value: !GetAtt McpRole.Arn
  TableName:
    Description: The table of API keys, rate counters and the state of runs.
    Value: !Ref Table
  BucketName:
    Description: The bucket of paused runs.
    Value: !Ref Bucket
  LogGroup:
    Description: Where the audit lines go.
    Value: !Ref McpLogs
  DashboardName:
    Condition: HasMetrics
    Description: The dashboard in CloudWatch.
    Value: !Ref Dashboard
  NextCommand:
    Description: Makes an API key that can read.
    Value: !Sub
      - go run ./infra/codemode keys create --stack ${AWS::StackName} --region ${AWS::Region} --scopes ${Scopes}
      - Scopes: !If [UsesExample, "batches:read,glossaries:read", read]
