"""Parse a CloudFormation template with the AWS CLI's YAML loader."""

from awscli.customizations.cloudformation.yamlhelper import yaml_parse

# Parsing only: no session or client is built and no credentials are looked up.
job = yaml_parse("Job: {InstanceCount: 2, Role: !Ref TrainingRole}")["Job"]
assert job["InstanceCount"] == 2 and job["Role"] == {"Ref": "TrainingRole"}
