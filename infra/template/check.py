"""Checks the permissions and conditions of template.yaml: python3 infra/template/check.py"""

import itertools
import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.dont_write_bytecode = True

from stack import ROOT, Refused, Stack

STAGE = "arn:aws:execute-api:us-east-1:111122223333:abc123/prod/*"
SECRET = "arn:aws:secretsmanager:us-east-1:111122223333:secret:api-AbC123"
TOPIC = "arn:aws:sns:us-east-1:111122223333:pager"

URL = {"ApiUrl": "https://abc123.execute-api.us-east-1.amazonaws.com/prod/v1"}
BEHIND_IAM = URL | {"ApiInvokeArn": STAGE}
BEHIND_SECRET = URL | {"ApiSecretArn": SECRET, "ApiSecretHeader": "Authorization"}
VPC = {"SubnetIds": "subnet-0a,subnet-0b", "SecurityGroupIds": "sg-0c"}
OAUTH = {"OAuthIssuer": "https://login.example.com", "OAuthAudience": "https://mcp.example.com/mcp/code"}
SIGN_IN = {"OAuthIssuer": OAUTH["OAuthIssuer"], "ApproverClientId": "approvals", "ApproverGroups": "finance"}


def allow(action, resource, condition=None):
    return ("Allow", action, resource, json.dumps(condition))


def keys_like(*patterns):
    return {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": patterns}}


def calls_url_of(function):
    via_url = {"Bool": {"lambda:InvokedViaFunctionUrl": "true"}}
    return {allow("lambda:InvokeFunctionUrl", function), allow("lambda:InvokeFunction", function, via_url)}


def writes_logs_to(group):
    return {allow("logs:CreateLogStream", group), allow("logs:PutLogEvents", group)}


OWN_STATE = writes_logs_to("<McpLogs.Arn>") | {
    allow("dynamodb:GetItem", "<Table.Arn>", keys_like("key#*")),
    allow("dynamodb:GetItem", "<Table.Arn>", keys_like("rate#*")),
    allow("dynamodb:UpdateItem", "<Table.Arn>", keys_like("rate#*")),
    allow("dynamodb:GetItem", "<Table.Arn>", keys_like("run#*", "duplicate#*", "approval#*")),
    allow("dynamodb:UpdateItem", "<Table.Arn>", keys_like("run#*", "duplicate#*", "approval#*")),
    allow("s3:PutObject", "<Bucket.Arn>/*"),
    allow("s3:GetObject", "<Bucket.Arn>/*"),
    allow("s3:DeleteObject", "<Bucket.Arn>/*"),
    allow("s3:ListBucket", "<Bucket.Arn>"),
}


def every_stack():
    options = [[{}, BEHIND_IAM, BEHIND_SECRET], [{}, VPC], [{}, OAUTH], [{}, {"MetricsNamespace": ""}], [{}, {"AlarmTopicArn": TOPIC}]]
    for choice in itertools.product(*options):
        yield Stack(**{name: value for option in choice for name, value in option.items()})


def settings(stack):
    return stack.properties("McpFunction")["Environment"]["Variables"]


def watched_by(alarm):
    """The metrics that an alarm reads, itself or through an expression."""
    return [query["MetricStat"]["Metric"] for query in alarm["Metrics"] if "MetricStat" in query] if "Metrics" in alarm else [alarm]


class Permissions(unittest.TestCase):
    def test_with_the_example_the_role_calls_the_example_alone(self):
        self.assertEqual(Stack().grants("McpRole"), OWN_STATE | calls_url_of("<ExampleFunction.Arn>"))

    def test_with_an_api_behind_iam_the_role_calls_that_api_alone(self):
        calls = calls_url_of(STAGE) | {allow("execute-api:Invoke", STAGE), allow("vpc-lattice-svcs:Invoke", STAGE)}
        self.assertEqual(Stack(**BEHIND_IAM).grants("McpRole"), OWN_STATE | calls)

    def test_with_a_secret_the_role_reads_that_secret_and_calls_nothing(self):
        self.assertEqual(Stack(**BEHIND_SECRET).grants("McpRole"), OWN_STATE | {allow("secretsmanager:GetSecretValue", SECRET)})

    def test_sign_in_adds_sessions_and_a_webhook_its_secret(self):
        sessions = {allow(f"dynamodb:{action}", "<Table.Arn>", keys_like("session#*")) for action in ["GetItem", "PutItem"]}
        self.assertEqual(Stack(**SIGN_IN).grants("McpRole") - Stack().grants("McpRole"), sessions)
        self.assertEqual(Stack(ApprovalWebhookSecretArn=SECRET).grants("McpRole") - Stack().grants("McpRole"), {allow("secretsmanager:GetSecretValue", SECRET)})

    def test_a_vpc_adds_network_interfaces_which_the_code_is_denied(self):
        added = Stack(**VPC).grants("McpRole") - Stack().grants("McpRole")
        from_code = {"ArnLike": {"lambda:SourceFunctionArn": "arn:aws:lambda:*:111122223333:function:*"}}
        added.remove(("Deny", "ec2:*", "*", json.dumps(from_code)))
        self.assertEqual(len(added), 6)
        for _, action, _, _ in added:
            self.assertRegex(action, r"^ec2:\w+(NetworkInterfaces?|Subnets|PrivateIpAddresses)$")

    def test_the_example_reaches_its_own_table_alone(self):
        items = {allow(f"dynamodb:{action}", "<ExampleTable.Arn>") for action in ["GetItem", "Query", "PutItem", "UpdateItem", "DeleteItem"]}
        self.assertEqual(Stack().grants("ExampleRole"), items | writes_logs_to("<ExampleLogs.Arn>"))

    def test_each_function_has_its_own_role_which_only_lambda_may_assume(self):
        trust = [{"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole"}]
        for stack in every_stack():
            roles = stack.of_type("AWS::IAM::Role")
            for name, function in stack.of_type("AWS::Lambda::Function").items():
                role = name.replace("Function", "Role")
                self.assertEqual(function["Role"], f"<{role}.Arn>")
                self.assertEqual(roles.pop(role)["AssumeRolePolicyDocument"]["Statement"], trust)
            self.assertFalse(roles | stack.of_type("AWS::IAM::Policy") | stack.of_type("AWS::IAM::ManagedPolicy"))

    def test_only_the_mcp_function_is_public_and_only_through_its_url(self):
        public = {"FunctionName": "<McpFunction>", "Principal": "*"}
        for stack in every_stack():
            self.assertCountEqual(stack.of_type("AWS::Lambda::Permission").values(), [
                public | {"Action": "lambda:InvokeFunctionUrl", "FunctionUrlAuthType": "NONE"},
                public | {"Action": "lambda:InvokeFunction", "InvokedViaFunctionUrl": True},
            ])
            for url in stack.of_type("AWS::Lambda::Url").values():
                self.assertEqual(url["AuthType"], "NONE" if url["TargetFunctionArn"] == "<McpFunction.Arn>" else "AWS_IAM")

    def test_the_bucket_is_private_encrypted_and_takes_tls_alone(self):
        stack = Stack()
        bucket = stack.properties("Bucket")
        self.assertEqual(list(bucket["PublicAccessBlockConfiguration"].values()), [True] * 4)
        self.assertEqual(bucket["BucketEncryption"]["ServerSideEncryptionConfiguration"], [{"ServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}])
        self.assertEqual(stack.properties("BucketPolicy")["PolicyDocument"]["Statement"], [{
            "Sid": "TlsOnly", "Effect": "Deny", "Principal": "*", "Action": "s3:*", "Resource": ["<Bucket.Arn>", "<Bucket.Arn>/*"],
            "Condition": {"Bool": {"aws:SecureTransport": "false"}},
        }])


class Conditions(unittest.TestCase):
    def test_the_defaults_front_the_example(self):
        stack = Stack()
        self.assertEqual({name: value for name, value in settings(stack).items() if value}, {
            "SSL_CERT_DIR": "/var/task/certs",
            "CODEMODE_API_URL": "<ExampleUrl.FunctionUrl>v1",
            "CODEMODE_TABLE": "<Table>",
            "CODEMODE_BUCKET": "<Bucket>",
            "CODEMODE_DIRECT_API": "true",
            "CODEMODE_METRICS_NAMESPACE": "codemode",
            "CODEMODE_MAX_CONCURRENT_REQUESTS": "4",
        })
        function = stack.properties("McpFunction")
        self.assertEqual((function["Runtime"], function["MemorySize"]), ("provided.al2023", "1769"))
        self.assertFalse(function.keys() & {"VpcConfig", "ReservedConcurrentExecutions"})
        self.assertEqual(stack.outputs["McpUrl"], "<McpEndpoint.FunctionUrl>mcp/code")
        self.assertEqual((stack.outputs["TableName"], stack.outputs["RoleArn"]), ("<Table>", "<McpRole.Arn>"))

    def test_your_api_replaces_the_example(self):
        for parameters in BEHIND_IAM, BEHIND_SECRET, URL | {"ApiSecretArn": SECRET}:
            stack = Stack(**parameters)
            self.assertEqual([name for name in stack.resources if "Example" in name], [])
            self.assertEqual((settings(stack)["CODEMODE_API_URL"], settings(stack)["CODEMODE_DIRECT_API"]), (URL["ApiUrl"], ""))

    def test_the_direct_api_can_be_chosen_either_way(self):
        self.assertEqual(settings(Stack(DirectApi="false"))["CODEMODE_DIRECT_API"], "false")
        self.assertEqual(settings(Stack(DirectApi="true", **BEHIND_IAM))["CODEMODE_DIRECT_API"], "true")

    def test_only_the_example_has_a_lower_default_concurrency(self):
        self.assertEqual(settings(Stack(**BEHIND_IAM))["CODEMODE_MAX_CONCURRENT_REQUESTS"], "")
        self.assertEqual(settings(Stack(MaxConcurrentRequests="20"))["CODEMODE_MAX_CONCURRENT_REQUESTS"], "20")

    def test_the_vpc_and_concurrency_reach_the_function(self):
        function = Stack(ReservedConcurrency="0", **VPC).properties("McpFunction")
        self.assertEqual(function["VpcConfig"], {"SubnetIds": ["subnet-0a", "subnet-0b"], "SecurityGroupIds": ["sg-0c"]})
        self.assertEqual(function["ReservedConcurrentExecutions"], "0")

    def test_the_function_outlasts_any_run(self):
        for value, seconds in {"": 30, "1s": 1, "30s": 30, "45s": 45, "840s": 840, "14m": 840}.items():
            self.assertGreaterEqual(Stack(RunTimeout=value).properties("McpFunction")["Timeout"], seconds + 10)

    def test_what_cannot_work_or_grants_too_much_is_refused(self):
        for parameters in [
            URL, {"ApiInvokeArn": STAGE}, BEHIND_IAM | BEHIND_SECRET, BEHIND_IAM | {"ApiSecretHeader": "Authorization"}, {"ApiSecretHeader": "Authorization"},
            {"SigningService": "execute-api"}, BEHIND_IAM | {"ApiUrl": "http://api.example.com"},
            URL | {"ApiInvokeArn": "*"}, URL | {"ApiInvokeArn": STAGE.replace("abc123", "*")},
            URL | {"ApiInvokeArn": "arn:aws:lambda:us-east-1:111122223333:function:*"},
            BEHIND_SECRET | {"ApiSecretArn": SECRET.replace("api", "*")},
            {"OAuthIssuer": OAUTH["OAuthIssuer"]}, {"OAuthAudience": "a"}, {"OAuthWorkspaceClaim": "org"}, {"OAuthAdvertisedPrefix": "api://a/"},
            SIGN_IN | {"OAuthIssuer": ""}, SIGN_IN | {"ApproverGroups": ""}, OAUTH | {"ApproverGroups": "finance"}, {"ApprovalWebhookSecretArn": "*"},
            {"SubnetIds": "subnet-0a"}, {"SecurityGroupIds": "sg-0c"},
            {"RunTimeout": "30"}, {"RunTimeout": "841s"}, {"RunTimeout": "15m"}, {"MaxRequests": "0"},
        ]:
            with self.subTest(parameters), self.assertRaises(Refused):
                Stack(**parameters)


class Operations(unittest.TestCase):
    def test_keys_outlive_the_stack_and_logs_expire(self):
        stack = Stack()
        table = stack.resources["Table"]
        self.assertEqual((table["DeletionPolicy"], table["UpdateReplacePolicy"]), ("RetainExceptOnCreate", "Retain"))
        self.assertEqual(table["Properties"]["KeySchema"], [{"AttributeName": "pk", "KeyType": "HASH"}])
        self.assertEqual(table["Properties"]["TimeToLiveSpecification"], {"AttributeName": "ttl", "Enabled": True})
        self.assertTrue(table["Properties"]["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"])
        for function in stack.of_type("AWS::Lambda::Function").values():
            self.assertEqual(stack.properties(function["LoggingConfig"]["LogGroup"].strip("<>"))["RetentionInDays"], "30")

    def test_a_paused_run_is_deleted_a_day_after_it_can_last_be_resumed_and_no_version_stays(self):
        bucket = Stack().properties("Bucket")
        self.assertEqual(bucket["LifecycleConfiguration"]["Rules"], [{"Id": "expire-runs", "Status": "Enabled", "ExpirationInDays": 8}])
        self.assertNotIn("VersioningConfiguration", bucket)

    def test_the_dashboard_shows_every_metric_that_the_function_writes_and_alarms_watch_no_other(self):
        written = set(re.findall(r'Metric = "(\w+)"', (ROOT / "shared/audit/metrics.go").read_text(encoding="utf-8")))
        stack, shown = Stack(), set()
        for widget in json.loads(stack.properties("Dashboard")["DashboardBody"])["widgets"]:
            for line in widget["properties"]["metrics"]:
                match line:
                    case ["codemode", metric, "Function", "<McpFunction>", *_]:
                        shown.add(metric)
                    case [{"expression": search}]:
                        shown.update(re.findall(r'MetricName="(\w+)"', search))
                    case _:
                        self.assertEqual(line[0], "AWS/Lambda")
        self.assertEqual(shown, written)
        for alarm in stack.of_type("AWS::CloudWatch::Alarm").values():
            for metric in watched_by(alarm):
                if metric["Namespace"] != "AWS/Lambda":
                    self.assertIn(metric["MetricName"], written)
                    self.assertEqual(metric["Dimensions"], [{"Name": "Function", "Value": "<McpFunction>"}])

    def test_alarms_notify_the_topic_and_need_metrics_only_where_they_watch_ours(self):
        for stack in every_stack():
            alarms, topic = stack.of_type("AWS::CloudWatch::Alarm").values(), stack.parameters["AlarmTopicArn"]
            self.assertEqual({metric["Namespace"] for alarm in alarms for metric in watched_by(alarm)}, {"AWS/Lambda", stack.parameters["MetricsNamespace"]} - {""})
            for alarm in alarms:
                self.assertEqual(alarm.get("AlarmActions"), [topic] if topic else None)


class NamedAPIs(unittest.TestCase):
    """The template of a project that `codemode init` wrote, whose APIs are orders and billing."""

    ORDERS = {"OrdersApiUrl": URL["ApiUrl"], "OrdersApiInvokeArn": STAGE}
    BILLING = {"BillingApiUrl": "https://billing.example.com", "BillingApiSecretArn": SECRET}

    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        subprocess.run(["go", "run", "./infra/codemode", "init", directory.name], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)

        class ProjectStack(Stack):
            path = Path(directory.name) / "template.yaml"

        cls.stack_class = ProjectStack

    def test_the_template_passes_cfn_lint(self):
        subprocess.run([sys.executable, "-c", "from cfnlint.runner import main; main()", "--include-checks", "I", "--template", self.stack_class.path], check=True)

    def test_each_api_adds_only_its_own_grant(self):
        calls = calls_url_of(STAGE) | {allow("execute-api:Invoke", STAGE), allow("vpc-lattice-svcs:Invoke", STAGE)}
        stack = self.stack_class(**self.ORDERS, **self.BILLING)
        self.assertEqual(stack.grants("McpRole"), OWN_STATE | calls | {allow("secretsmanager:GetSecretValue", SECRET)})
        self.assertEqual([name for name in stack.resources if "Example" in name], [])

        other_secret = SECRET.replace("api", "orders")
        stack = self.stack_class(OrdersApiUrl=URL["ApiUrl"], OrdersApiSecretArn=other_secret, **self.BILLING)
        self.assertEqual(stack.grants("McpRole"), OWN_STATE | {allow("secretsmanager:GetSecretValue", secret) for secret in (SECRET, other_secret)})
        policy_names = [policy["PolicyName"] for policy in stack.properties("McpRole")["Policies"]]
        self.assertCountEqual(policy_names, set(policy_names))

    def test_each_parameter_reaches_only_its_own_variable(self):
        stack = self.stack_class(
            **self.ORDERS, OrdersSigningService="lambda", OrdersSigningRegion="eu-west-1",
            **self.BILLING, BillingApiSecretHeader="X-Key", BillingDownloadOrigins="https://files.example.com", BillingMaxConcurrentRequests="2",
        )
        self.assertEqual({name: value for name, value in settings(stack).items() if re.search("ORDERS|BILLING|API_URL|API_SECRET", name)}, {
            "CODEMODE_ORDERS_API_URL": URL["ApiUrl"],
            "CODEMODE_ORDERS_SIGNING_SERVICE": "lambda",
            "CODEMODE_ORDERS_SIGNING_REGION": "eu-west-1",
            "CODEMODE_BILLING_API_URL": "https://billing.example.com",
            "CODEMODE_BILLING_API_SECRET_ARN": SECRET,
            "CODEMODE_BILLING_API_SECRET_HEADER": "X-Key",
            "CODEMODE_BILLING_DOWNLOAD_ORIGINS": "https://files.example.com",
            "CODEMODE_BILLING_MAX_CONCURRENT_REQUESTS": "2",
        })

    def test_each_api_needs_a_url_and_one_credential(self):
        for change in {"BillingApiUrl": ""}, {"BillingApiSecretArn": ""}, {"BillingApiInvokeArn": STAGE}, {"OrdersApiSecretHeader": "X-Key"}, {"OrdersApiInvokeArn": "*"}:
            with self.subTest(change), self.assertRaises(Refused):
                self.stack_class(**self.ORDERS | self.BILLING | change)

    def test_each_api_has_its_own_alarm_and_line_on_the_dashboard(self):
        stack = self.stack_class(**self.ORDERS, **self.BILLING)
        lines = [line for widget in json.loads(stack.properties("Dashboard")["DashboardBody"])["widgets"] for line in widget["properties"]["metrics"]]
        for name in "orders", "billing":
            self.assertIn(["codemode", "ApiErrors", "Function", "<McpFunction>", "Api", name], lines)
            for metric in watched_by(stack.properties(name.title() + "ApiAlarm")):
                self.assertEqual(metric["Dimensions"], [{"Name": "Function", "Value": "<McpFunction>"}, {"Name": "Api", "Value": name}])


if __name__ == "__main__":
    unittest.main()
