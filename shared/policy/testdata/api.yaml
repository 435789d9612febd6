openapi: 3.1.0
info: {title: Billing, version: "1"}
paths:
  /refunds:
    post:
      parameters: [{name: amount, in: query, schema: {type: number}}]
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/Refund"}}
          application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Refund"}}
          multipart/form-data: {schema: {$ref: "#/components/schemas/Refund"}}
          application/xml: {schema: {type: string}}
      responses: &empty {"204": {description: Done}}
  /transfers:
    post:
      x-codemode-validate: false
      parameters: [{name: amount, in: query, schema: {type: integer}}]
      responses: *empty
  /purges:
    post:
      x-codemode-validate: false
      responses: *empty
  /accounts/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    delete: {responses: *empty}
  /projects/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    delete: {responses: *empty}
  /reports:
    get:
      parameters: [{name: teams, in: query, explode: false, schema: {type: array, items: {type: string}}}]
      responses: *empty
    head: {responses: *empty}
  /exports:
    get: {responses: *empty}
  /jobs/{name}:
    post:
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses: *empty
  /jobs/shutdown:
    post: {x-codemode-effect: read, x-codemode-approval: false, responses: *empty}
components:
  schemas:
    Refund:
      type: object
      additionalProperties: true
      properties:
        amount: {type: [number, string]}
        account: {type: integer}
        lines: {type: array, items: {type: object, properties: {price: {type: number}}}}
