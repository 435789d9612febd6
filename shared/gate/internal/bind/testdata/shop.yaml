openapi: 3.2.0
info: {title: Shop, version: "1"}
paths:
  /items:
    get:
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [open, closed]}}
        - {name: per_page, in: query, schema: {type: integer, minimum: 1, maximum: 100}}
        - {name: text, in: query, schema: {type: string}}
        - {name: archived, in: query, schema: {type: boolean}}
        - {name: since_id, in: query, schema: {type: integer}}
        - {name: label, in: query, schema: {$ref: "#/components/schemas/Words"}}
        - {name: "tag[]", in: query, schema: {$ref: "#/components/schemas/Words"}}
        - {name: fields, in: query, explode: false, schema: {$ref: "#/components/schemas/Words"}}
        - {name: ids, in: query, explode: false, schema: {$ref: "#/components/schemas/Numbers"}}
        - {name: spaced, in: query, style: spaceDelimited, explode: false, schema: {$ref: "#/components/schemas/Numbers"}}
        - {name: piped, in: query, style: pipeDelimited, explode: false, schema: {type: array, items: {type: string, pattern: "^[a-z|]$"}}}
        - {name: point, in: query, explode: false, schema: {$ref: "#/components/schemas/Point"}}
        - {name: paging, in: query, schema: {type: object, properties: {offset: {type: integer}, sort: {$ref: "#/components/schemas/Words"}}}}
        - name: created
          in: query
          style: deepObject
          schema: {anyOf: [{type: object, properties: {gte: {type: integer}, lte: {type: integer}}}, {type: integer}]}
        - {name: expand, in: query, style: deepObject, schema: {$ref: "#/components/schemas/Words"}}
        - {name: near, in: query, content: {application/json: {schema: {$ref: "#/components/schemas/Point"}}}}
        - {name: back, in: query, allowReserved: true, schema: {type: string}}
        - {name: X-Trace, in: header, schema: {type: string}}
        - {name: X-Shards, in: header, schema: {$ref: "#/components/schemas/Numbers"}}
        - {name: X-Point, in: header, explode: true, schema: {$ref: "#/components/schemas/Point"}}
        - {name: X-Args, in: header, content: {application/json: {schema: {type: object, properties: {path: {type: string}}}}}}
        - {name: Host, in: header, required: true, schema: {type: string}}
        - {name: session, in: cookie, required: true, schema: {type: string}}
      responses: {"200": {description: ok, content: {application/vnd.shop+json: {}}}}
    post:
      parameters: [{name: dry_run, in: query, schema: {type: boolean}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}}
  /items/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    delete:
      parameters: [{name: force, in: query, schema: {type: boolean}}]
    patch:
      requestBody:
        content:
          application/merge-patch+json: {schema: {type: object, properties: {title: {type: string}}}}
          application/json-patch+json: {schema: {type: array, items: {type: object}}}
          text/plain: {schema: {type: string, maxLength: 40}}
    put:
      x-codemode-validate: false
      parameters: [{name: version, in: query, required: true, schema: {type: integer}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}}
  /orgs/{org}/search:
    get:
      parameters:
        - {name: org, in: path, required: true, schema: {type: string}}
        - {name: q, in: query, required: true, schema: {$ref: "#/components/schemas/Words"}}
        - {name: filter, in: query, schema: {type: object, additionalProperties: {type: string}}}
        - {name: org, in: header, schema: {type: string}}
  /invoices:
    post:
      parameters: [{name: draft, in: query, schema: {type: boolean}}]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            encoding: {lines: {style: deepObject, explode: true}, metadata: {style: deepObject, explode: true}}
            schema:
              type: object
              required: [email]
              additionalProperties: false
              properties:
                email: {type: string}
                days: {type: [integer, "null"]}
                lines: {type: array, items: {type: object, required: [price], properties: {price: {type: string}, quantity: {type: integer}}}}
                taxes: {anyOf: [{$ref: "#/components/schemas/Words"}, {type: string, enum: [""]}]}
                metadata: {anyOf: [{type: object, additionalProperties: {type: string}}, {type: string, enum: [""]}]}
  /messages:
    post:
      requestBody:
        content:
          application/x-www-form-urlencoded:
            encoding: {ids: {style: form, explode: false}, at: {style: form, explode: true}}
            schema:
              type: object
              properties:
                text: {type: string}
                to: {$ref: "#/components/schemas/Words"}
                ids: {$ref: "#/components/schemas/Numbers"}
                at: {$ref: "#/components/schemas/Point"}
                place: {$ref: "#/components/schemas/Point"}
                route: {type: array, items: {$ref: "#/components/schemas/Point"}}
  /uploads:
    post:
      requestBody:
        required: true
        content:
          multipart/form-data:
            encoding: {cover: {contentType: "image/png, image/jpeg"}}
            schema:
              type: object
              required: [file]
              properties:
                file: {type: string, format: binary}
                cover: {type: string, format: binary}
                pages: {type: array, items: {type: string, format: binary}}
                title: {type: string}
                copies: {type: integer}
                tags: {$ref: "#/components/schemas/Words"}
                place: {$ref: "#/components/schemas/Point"}
  /blobs:
    put:
      requestBody: {required: true, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
    post:
      requestBody: {content: {application/json: {}, "*/*": {}}}
  /jobs:
    post:
      parameters: [{name: action, in: query, schema: {type: string}}]
  /jobs?action=start:
    post: {}
  /jobs?action=purge:
    post: {x-internal: true}
components:
  schemas:
    Words: {type: array, items: {type: string}}
    Numbers: {type: array, items: {type: integer}}
    Point: {type: object, required: [x], properties: {x: {type: integer}, y: {type: integer}}}
    Item:
      type: object
      required: [id, title]
      properties:
        id: {type: string, readOnly: true}
        title: {type: string}
        labels: {$ref: "#/components/schemas/Words"}
        assignee: {type: [string, "null"]}
        parent_id: {type: integer}
        weight: {type: number}
        thumbnail: {type: string, format: byte}
        extra: {type: object, additionalProperties: true}
