openapi: 3.1.0
info: {title: Customers, version: "1"}
x-codemode-workspace: header
components:
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
  requestBodies:
    Customer:
      content:
        application/json: {schema: {$ref: "#/components/schemas/Customer"}}
        application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Customer"}}
  responses:
    Customer:
      description: OK
      headers: {X-Risk: {x-internal: true, schema: {type: string}}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Customer"}}}
  schemas:
    Secret: {type: string, x-internal: true}
    Contact:
      properties: {id: {}, email: {type: string}, pin: {$ref: "#/components/schemas/Secret"}}
    Customer:
      allOf:
        - properties:
            name: {type: string}
            tax_id: {$ref: "#/components/schemas/Secret"}
            score: {type: number, readOnly: true, x-internal: true}
        - properties:
            labels: {type: object}
            billing:
              type: [object, "null"]
              properties: {id: {}, city: {type: string}, iban: {$ref: "#/components/schemas/Secret"}}
            contacts: {type: array, items: {$ref: "#/components/schemas/Contact"}}
            by_role: {additionalProperties: {$ref: "#/components/schemas/Contact"}}
            parent: {readOnly: true, $ref: "#/components/schemas/Customer"}
            payment:
              oneOf:
                - {type: string}
                - properties: {card: {$ref: "#/components/schemas/Secret"}}
            pet: {$ref: "#/components/schemas/Pet"}
    Pet:
      discriminator: {propertyName: kind}
      properties: {kind: {type: string}}
    Dog:
      allOf: [{$ref: "#/components/schemas/Pet"}, {properties: {chip: {$ref: "#/components/schemas/Secret"}}}]
    Robot:
      x-internal: true
      allOf: [{$ref: "#/components/schemas/Pet"}, {properties: {serial: {type: string}}}]
paths:
  /customers:
    get:
      parameters:
        - {name: q, in: query, schema: {type: string}}
        - {name: sort, in: query, schema: {type: string}}
        - {name: select, in: query, schema: {type: string}}
        - {name: $filter, in: query, schema: {type: string}}
        - {name: where, in: query, style: deepObject, schema: {type: object, additionalProperties: true}}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {properties: {data: {type: array, items: {$ref: "#/components/schemas/Customer"}}}}}}
    post:
      requestBody: {content: {application/json: {}}}
      responses: {"201": {description: Created}}
  /customers/{id}:
    parameters:
      - {$ref: "#/components/parameters/id"}
      - {name: version, in: query, schema: {type: string}}
      - {name: fields, in: query, schema: {type: string}}
    get:
      responses:
        "200": {$ref: "#/components/responses/Customer"}
        4XX:
          description: Refused
          content: {application/json: {schema: {properties: {message: {type: string}, trace: {$ref: "#/components/schemas/Secret"}}}}}
        "500":
          description: Failed
          content: {application/json: {schema: {x-internal: true, properties: {stack: {type: string}}}}}
    put:
      requestBody: {$ref: "#/components/requestBodies/Customer"}
      responses: {"200": {description: OK}}
    patch:
      parameters: [{name: updateMask, in: query, schema: {type: string}}]
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/Customer"}}
          application/merge-patch+json: {schema: {$ref: "#/components/schemas/Customer"}}
          application/json-patch+json: {}
      responses: {"200": {description: OK}}
    post:
      requestBody: {$ref: "#/components/requestBodies/Customer"}
      responses: {"200": {description: OK}}
  /customers/{id}/update:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      requestBody:
        content: {application/json: {schema: {properties: {update_mask: {type: string}, customer: {$ref: "#/components/schemas/Customer"}}}}}
      responses: {"200": {description: OK}}
  /drafts/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    put:
      requestBody: {$ref: "#/components/requestBodies/Customer"}
      responses: {"200": {description: OK}}
  /logins/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      responses: {"200": {description: OK, content: {application/json: {schema: {properties: {name: {type: string}}}}}}}
    put:
      requestBody: {content: {application/json: {schema: {properties: {name: {type: string}, password: {$ref: "#/components/schemas/Secret"}}}}}}
      responses: {"200": {description: OK}}
  /settings:
    get:
      responses: {"200": {description: OK}}
    put:
      requestBody: {content: {application/json: {}}}
      responses: {"200": {description: OK}}
  /status:
    get:
      responses:
        "200": {description: OK}
        default: {description: Failed, content: {application/json: {schema: {x-internal: true}}}}
  /audit:
    get:
      responses: {2XX: {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Robot"}}}}}}
  /notes:
    post:
      requestBody: {content: {application/json: {}}}
      responses: {"201": {description: Created}}
