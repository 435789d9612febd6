# Written by codemode dev --sam-local, for sam local alone. Deploy the project's template.yaml instead.
AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31

Resources:
  LocalFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
      ContextPath: {{.ContextPath}}
    Properties:
      CodeUri: ../..
      Architectures: [{{.Architecture}}]
      Runtime: provided.al2023
      Handler: bootstrap
      MemorySize: 1769
      Timeout: 900
      Events:
        Everything:
          Type: HttpApi
      # sam local passes on only the variables named here. env.json or the shell gives their values.
      Environment:
        Variables:
          SSL_CERT_DIR: ""
          AWS_ENDPOINT_URL_DYNAMODB: ""
          AWS_ENDPOINT_URL_S3: ""
{{- range .Settings}}
          {{.}}: ""
{{- end}}
