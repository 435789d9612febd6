openapi: 3.1.0
info: {title: Records, version: "1"}
paths:
  /items:
    get: {responses: {200: {description: Items, content: {application/json: {schema: {properties: {data: {type: array, items: {$ref: "#/components/schemas/Item"}}}}}}}}}
    post: {requestBody: &any {content: {application/json: {schema: {}}}}, responses: {201: {description: Created}}}
    patch: {requestBody: *any}
    delete: {}
  /items/{id}:
    get:
      parameters:
        - {name: workspace, in: query, schema: {type: string}}
        - {name: fields, in: query, schema: {type: string}}
        - {name: X-Tenant, in: header, schema: {type: string}}
        - {name: If-Match, in: header, schema: {type: string}}
    put: {requestBody: *any}
    patch: {requestBody: *any}
    delete: {}
  /items/{id}:cancel: {post: {}}
  /items/{id}/stop: {post: {}}
  /items/{id}/comments:
    get: {responses: &records {200: {description: Records, content: {application/json: {schema: {type: array, items: {type: object}}}}}}}
    post: {}
    delete: {}
  /items/{id}/tags:
    get: {responses: {200: {description: Tags, content: {application/json: {schema: {type: array, items: {type: string}}}}}}}
    put: {requestBody: *any}
  /items/{id}/rename: {patch: {x-codemode-target: "/items/{id}", requestBody: *any}}
  /items/{id}/touch: {put: {x-codemode-target: false}}
  /items/delete: {post: {}}
  /messages: {post: {requestBody: *any}}
  /by-label/{label}: {get: {responses: *records}, delete: {}}
  /files/{path+}: {get: {}}
  /uploads/{path+}: {put: {x-codemode-target: "/files/{path+}"}}
  /settings: {get: {}, patch: {requestBody: *any}}
  /user:
    get: {responses: &item {200: {description: Item, content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}}}}
    patch: {requestBody: *any}
  /user/{id}: {get: {}}
  /typed/{id}:
    get: {responses: *item}
    put: {requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}}}
    patch:
      requestBody:
        content:
          application/json:
            schema:
              required: [kind]
              properties: {kind: {type: string}, name: {type: string}, password: {type: [string, "null"]}, watchers: {type: array}, owner: {type: integer}}
  /wrapped/{id}:
    get: {}
    put: {requestBody: {content: {application/json: {schema: {properties: {data: {$ref: "#/components/schemas/Item"}}}}}}}
components:
  schemas:
    Item:
      type: object
      properties:
        id: {type: string, readOnly: true}
        kind: {type: string}
        name: {type: string}
        note: {type: [string, "null"]}
        owner: {}
        watchers: {type: array}
        meta:
          type: object
          properties:
            revision: {type: integer, description: Populated by the system. Read-only.}
            color: {type: string}
