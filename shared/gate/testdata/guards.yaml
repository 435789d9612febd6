openapi: 3.0.3
info: {title: Guards, version: "1"}
x-codemode-workspace: {parameter: [org, owner]}
paths:
  /orgs/{org}/users:
    get:
      parameters:
        - {name: act_as, in: query, x-internal: true, schema: {type: string}}
        - {name: sudo, in: query, schema: {type: string}}
        - {name: page, in: query, schema: {type: integer, maximum: 5}}
        - {name: where, in: query, style: deepObject, schema: {$ref: "#/components/schemas/User"}}
        - {name: rest, in: query, schema: {type: object, additionalProperties: {type: string}}}
    post:
      parameters: [{name: If-Match, in: header, x-internal: true, schema: {type: string}}]
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/User"}}
          application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/User"}}
          text/plain: {}
    delete:
      parameters:
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: where, in: query, content: {application/json: {schema: {type: object}}}}
        - {name: geo, in: query, schema: {type: object, properties: {lat: {type: number}}}}
  /orgs/{org}/users/{id}:
    parameters: [{name: id, in: path, schema: {type: integer}}]
    patch:
      requestBody:
        content:
          application/json-patch+json: {schema: {type: object}}
          application/strategic-merge-patch+json: {schema: {type: object}}
          application/merge-patch+json: {schema: {type: object}}
    put:
      x-codemode-validate: false
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
  /orgs/{org}/users/{id}#rename:
    post: {requestBody: {content: {application/json: {schema: {type: object}}}}}
  /orgs/{org}/users/{id}#promote:
    post: {requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}}
  /orgs/{org}/users/:
    post: {requestBody: {content: {application/json: {schema: {type: object}}}}}
  /orgs/{org}/notes:
    post: {requestBody: {content: {text/plain: {schema: {type: string}}}}}
  /orgs/{org}/imports:
    post: {requestBody: {content: {application/xml: {schema: {$ref: "#/components/schemas/User"}}}}}
    put: {requestBody: {content: {application/octet-stream: {schema: {type: string, format: binary}}}}}
  /repos/{owner}/thin/{name}:
    x-codemode-validate: false
    parameters: [{name: debug, in: query, x-internal: true}]
    get: {}
    post: {}
  /repos/{owner}/services:
    get:
      parameters:
        - {name: $expand, in: query, schema: {type: array, uniqueItems: true, items: {type: string, enum: [Ports, Pods]}}}
        - {name: Sudo, in: header, required: true, schema: {type: string}}
    post: {requestBody: {content: {"*/*": {schema: {$ref: "#/components/schemas/Service"}}}}}
    patch: {requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Service"}}, application/merge-patch+json: {schema: {$ref: "#/components/schemas/Service"}}}}}
components:
  securitySchemes:
    key: {type: apiKey, in: query, name: key}
  schemas:
    User:
      type: object
      required: [is_staff]
      properties:
        name: {type: string}
        version: {type: integer}
        is_staff: {type: boolean, x-internal: true}
        quota: {$ref: "#/components/schemas/Quota"}
        labels: {type: object, additionalProperties: true}
        teams: {type: array, items: {type: object, properties: {name: {type: string}, role: {type: string, x-internal: true}}}}
        login:
          oneOf:
            - {type: object, properties: {password: {type: string}}}
            - {type: object, x-internal: true, properties: {password: {type: string}, hash: {type: string}}}
    Quota: {type: integer, x-internal: true}
    Service:
      type: object
      required: [name]
      properties:
        name: {type: string, pattern: "^[a-z]+$"}
        created: {type: string}
        port: {type: string, format: int-or-string}
        ttl: {type: string, format: duration}
        weight: {type: number}
        raw: {type: object}
        rules: {type: array, items: {type: object, required: [host], properties: {host: {type: string}}}}
