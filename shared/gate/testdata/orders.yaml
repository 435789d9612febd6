openapi: 3.0.3
info: {title: Orders, version: "1"}
x-codemode-workspace: {parameter: org}
components:
  securitySchemes:
    oauth:
      type: oauth2
      flows:
        clientCredentials: {tokenUrl: https://issuer.example/token, scopes: {"orders:read": "", "orders:write": ""}}
  parameters:
    org: {name: org, in: path, required: true, schema: {type: string}}
security: [{oauth: ["orders:read"]}]
paths:
  /orgs/{org}/orders:
    parameters: [{$ref: "#/components/parameters/org"}]
    get:
      parameters: [{name: limit, in: query, schema: {type: integer}}]
      responses: {"200": {description: OK}}
  /orgs/{org}/orders/export:
    parameters: [{$ref: "#/components/parameters/org"}]
    get:
      x-internal: true
      responses: {"200": {description: OK}}
  /orgs/{org}/orders/{id}:
    parameters:
      - {$ref: "#/components/parameters/org"}
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      responses: {"200": {description: OK}}
    delete:
      security: [{oauth: ["orders:write"]}]
      responses: {"204": {description: Gone}}
  /orgs/{org}/jobs:
    parameters: [{$ref: "#/components/parameters/org"}]
    post:
      security: [{oauth: ["orders:write"]}]
      requestBody: {content: {application/json: {}}}
      responses: {"303": {description: Started}, "400": {description: Refused}}
