"""Works out the stack that CloudFormation would make from template.yaml and some parameters.

The transform is SAM's own. Rules, conditions and functions are evaluated here, and a resource's
attribute stands as its name in angle brackets, such as <Table.Arn>.
"""

import copy
import functools
import json
import os
import re
from pathlib import Path

# The transform asks boto3 for a region. It calls nothing.
os.environ.update(AWS_DEFAULT_REGION="us-east-1", AWS_EC2_METADATA_DISABLED="true")

from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse

ROOT = Path(__file__).resolve().parents[2]
NO_VALUE = object()
PSEUDO_PARAMETERS = {
    "AWS::AccountId": "111122223333",
    "AWS::NoValue": NO_VALUE,
    "AWS::Partition": "aws",
    "AWS::Region": "us-east-1",
    "AWS::StackName": "codemode",
}


class Refused(Exception):
    """CloudFormation would refuse these parameters."""


@functools.cache
def expand_template(path):
    template = yaml_parse(path.read_text(encoding="utf-8"))
    for resource in template["Resources"].values():
        if "CodeUri" in resource["Properties"]:
            resource["Properties"]["CodeUri"] = "s3://bucket/code.zip"  # as sam deploy leaves it
    return Translator({}, Parser()).translate(template, {})


class Stack:
    path = ROOT / "template.yaml"

    def __init__(self, **overrides):
        self.template = copy.deepcopy(expand_template(self.path))
        declared = self.template["Parameters"]
        self.parameters = {name: str(parameter["Default"]) for name, parameter in declared.items()} | overrides
        for name, value in self.parameters.items():
            check_parameter(name, declared[name], value)
        self.check_rules()
        self.created = self.present("Resources")
        self.resources = self.resolve(self.created)
        self.outputs = {name: self.resolve(output["Value"]) for name, output in self.present("Outputs").items()}

    def check_rules(self):
        for rule in self.template["Rules"].values():
            if self.resolve(rule.get("RuleCondition", True)):
                for assertion in rule["Assertions"]:
                    if not self.resolve(assertion["Assert"]):
                        raise Refused(assertion["AssertDescription"])

    def present(self, section):
        members = self.template[section].items()
        return {name: member for name, member in members if "Condition" not in member or self.holds(member["Condition"])}

    def holds(self, condition):
        return self.resolve(self.template["Conditions"][condition])

    def properties(self, name):
        return self.resources[name]["Properties"]

    def of_type(self, kind):
        return {name: resource["Properties"] for name, resource in self.resources.items() if resource["Type"] == kind}

    def reference(self, name):
        values = PSEUDO_PARAMETERS | self.parameters
        if name in values:
            return values[name]
        if name.split(".")[0] not in self.created:
            raise AssertionError(f"{name} is referred to, but not created")
        return f"<{name}>"

    def substitute(self, text, variables=None):
        variables = self.resolve(variables or {})
        return re.sub(r"\$\{(.+?)\}", lambda m: variables[m[1]] if m[1] in variables else self.reference(m[1]), text)

    def resolve(self, node):
        match node:
            case {"Ref": name}:
                return self.reference(name)
            case {"Fn::GetAtt": [name, attribute]}:
                return self.reference(f"{name}.{attribute}")
            case {"Fn::Sub": str(text)}:
                return self.substitute(text)
            case {"Fn::Sub": [text, variables]}:
                return self.substitute(text, variables)
            case {"Fn::Split": [separator, text]}:
                return self.resolve(text).split(separator)
            case {"Fn::If": [condition, then, otherwise]}:
                return self.resolve(then if self.holds(condition) else otherwise)
            case {"Condition": str(condition), **rest} if not rest:
                return self.holds(condition)
            case {"Fn::Equals": [left, right]}:
                return self.resolve(left) == self.resolve(right)
            case {"Fn::Not": [condition]}:
                return not self.resolve(condition)
            case {"Fn::And": conditions}:
                return all(self.resolve(conditions))
            case {"Fn::Or": conditions}:
                return any(self.resolve(conditions))
            case dict() if any(key.startswith("Fn::") for key in node):
                raise NotImplementedError(json.dumps(node))
            case dict():
                return {key: value for key, member in node.items() if (value := self.resolve(member)) is not NO_VALUE}
            case list():
                return [value for member in node if (value := self.resolve(member)) is not NO_VALUE]
        return node

    def grants(self, role):
        """Everything that a role's policies say, as (effect, action, resource, condition)."""
        properties = self.properties(role)
        assert not properties.get("ManagedPolicyArns"), f"{role} has a managed policy"
        found = set()
        for policy in properties["Policies"]:
            for statement in policy["PolicyDocument"]["Statement"]:
                actions, condition = statement["Action"], json.dumps(statement.get("Condition"))
                for action in [actions] if isinstance(actions, str) else actions:
                    found.add((statement["Effect"], action, statement["Resource"], condition))
        return found


def check_parameter(name, declared, value):
    allowed = [str(one) for one in declared.get("AllowedValues", [value])]
    if value not in allowed or not re.fullmatch(declared.get("AllowedPattern", ".*"), value):
        raise Refused(f"{name} cannot be {value!r}")
