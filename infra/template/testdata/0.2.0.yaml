# What a stack deployed with 0.2.0 relies on. Do not update it.
Parameters:
  ApiUrl: {"Type": "String", "Default": "", "AllowedPattern": "(https://[^?#@ ]+)?"}
  ApiInvokeArn: {"Type": "String", "Default": "", "AllowedPattern": "(arn:aws[a-z-]*:(execute-api:[a-z0-9-]+:[0-9]{12}:[a-z0-9]+/.+|lambda:[a-z0-9-]+:[0-9]{12}:function:[^*?]+|vpc-lattice:[a-z0-9-]+:[0-9]{12}:service/svc-[a-z0-9]+/.+))?"}
  ApiSecretHeader: {"Type": "String", "Default": ""}
  ApiSecretArn: {"Type": "String", "Default": "", "AllowedPattern": "(arn:aws[a-z-]*:secretsmanager:[a-z0-9-]+:[0-9]{12}:secret:[^*?]+-[A-Za-z0-9]{6})?"}
  OAuthIssuer: {"Type": "String", "Default": "", "AllowedPattern": "(https://[^?#@ ]+)?"}
  OAuthAudience: {"Type": "String", "Default": ""}
  OAuthWorkspaceClaim: {"Type": "String", "Default": ""}
  OAuthScopePrefix: {"Type": "String", "Default": ""}
  OAuthAdvertisedPrefix: {"Type": "String", "Default": ""}
  OAuthScopeClaims: {"Type": "String", "Default": ""}
  AlarmTopicArn: {"Type": "String", "Default": "", "AllowedPattern": "(arn:aws[a-z-]*:sns:.+)?"}
  SubnetIds: {"Type": "String", "Default": "", "AllowedPattern": "(subnet-[0-9a-f]+(,subnet-[0-9a-f]+)*)?"}
  SecurityGroupIds: {"Type": "String", "Default": "", "AllowedPattern": "(sg-[0-9a-f]+(,sg-[0-9a-f]+)*)?"}
  ReservedConcurrency: {"Type": "String", "Default": "", "AllowedPattern": "[0-9]*"}
  MemorySize: {"Type": "Number", "Default": 1769, "MinValue": 1024, "MaxValue": 10240}
  LogRetentionDays: {"Type": "Number", "Default": 30, "AllowedValues": [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]}
  MetricsNamespace: {"Type": "String", "Default": "codemode", "AllowedPattern": "[A-Za-z0-9._/-]*"}
  DirectApi: {"Type": "String", "Default": "", "AllowedValues": ["", "true", "false"]}
  PublicUrl: {"Type": "String", "Default": "", "AllowedPattern": "(https://[^?#@ ]+)?"}
  AllowedOrigins: {"Type": "String", "Default": ""}
  DownloadOrigins: {"Type": "String", "Default": ""}
  AuditPaths: {"Type": "String", "Default": "", "AllowedValues": ["", "true", "false"]}
  SigningService: {"Type": "String", "Default": ""}
  SigningRegion: {"Type": "String", "Default": ""}
  RunTimeout: {"Type": "String", "Default": "", "AllowedPattern": "(([1-9][0-9]?|[1-7][0-9]{2}|8[0-3][0-9]|840)s|([1-9]|1[0-4])m)?"}
  RequestsPerMinute: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  RunsPerMinute: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxProgramBytes: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxRequests: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxConcurrentRequests: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxResultBytes: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxLogLines: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxLogBytes: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxMemoryBytes: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxBodyBytes: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxRunBodyBytes: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxDirectBodyBytes: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxSteps: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxRunRequests: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
  MaxStoredBytes: {"Type": "String", "Default": "", "AllowedPattern": "([1-9][0-9]*)?"}
Resources:
  McpFunction: {"Type": "AWS::Serverless::Function"}
  McpEndpoint: {"Type": "AWS::Lambda::Url"}
  McpEndpointPermission: {"Type": "AWS::Lambda::Permission"}
  McpInvokePermission: {"Type": "AWS::Lambda::Permission"}
  McpRole: {"Type": "AWS::IAM::Role"}
  Table: {"Type": "AWS::DynamoDB::Table", "Properties": {"KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}]}}
  Bucket: {"Type": "AWS::S3::Bucket"}
  BucketPolicy: {"Type": "AWS::S3::BucketPolicy"}
  McpLogs: {"Type": "AWS::Logs::LogGroup"}
  ExampleFunction: {"Type": "AWS::Serverless::Function"}
  ExampleUrl: {"Type": "AWS::Lambda::Url"}
  ExampleRole: {"Type": "AWS::IAM::Role"}
  ExampleTable: {"Type": "AWS::DynamoDB::Table"}
  ExampleLogs: {"Type": "AWS::Logs::LogGroup"}
  ErrorsAlarm: {"Type": "AWS::CloudWatch::Alarm"}
  ThrottlesAlarm: {"Type": "AWS::CloudWatch::Alarm"}
  UnavailableAlarm: {"Type": "AWS::CloudWatch::Alarm"}
  ApiAlarm: {"Type": "AWS::CloudWatch::Alarm"}
  PanicsAlarm: {"Type": "AWS::CloudWatch::Alarm"}
  Dashboard: {"Type": "AWS::CloudWatch::Dashboard"}
Outputs:
  McpUrl: {}
  ApprovalsUrl: {}
  RoleArn: {}
  TableName: {}
  BucketName: {}
  LogGroup: {}
  DashboardName: {}
  NextCommand: {}
