openapi: 3.0.3
info: {title: Notes, version: "1"}
paths:
  /notes:
    get:
      responses: {"200": {description: OK}}
    post:
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [text]
              properties:
                text: {type: string}
                parent: {type: string, pattern: "^note-"}
                rank: {type: integer, maximum: 100000}
      responses:
        "201":
          description: Created
          content: {application/json: {schema: {$ref: "#/components/schemas/Note"}}}
  /notes/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      responses: {"200": {description: OK}}
    delete:
      parameters: [{name: why, in: query, schema: {type: string}}]
      responses: {"204": {description: Deleted}}
  /notes/{id}/publish:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post:
      x-codemode-approval: true
      responses: {"200": {description: OK}}
  /items:
    get:
      parameters: [{name: status, in: query, schema: {type: string}}]
      responses: {"200": {description: OK, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Item"}}}}}}
    post:
      requestBody: {$ref: "#/components/requestBodies/Item"}
      responses: {"201": {$ref: "#/components/responses/Item"}}
    delete:
      parameters: [{name: status, in: query, schema: {type: string}}]
      responses: {"204": {description: Deleted}}
  /items/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      responses: {"200": {$ref: "#/components/responses/Item"}}
    put:
      requestBody: {$ref: "#/components/requestBodies/Item"}
      responses: {"200": {$ref: "#/components/responses/Item"}}
    patch:
      requestBody: {$ref: "#/components/requestBodies/Item"}
      responses: {"200": {$ref: "#/components/responses/Item"}}
    delete:
      responses: {"200": {description: Deleted}}
components:
  requestBodies:
    Item: {content: {application/json: {schema: {type: object}}}}
  responses:
    Item: {description: The item, content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}}
  schemas:
    Note:
      type: object
      properties:
        id: {type: string}
        number: {type: integer}
        text: {type: string}
        state: {type: string, enum: [draft, published]}
        url: {type: string, format: uri}
        replies: {type: array, items: {$ref: "#/components/schemas/Note"}}
    Item:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        status: {type: string, enum: [draft, active, stopped]}
        amount: {type: integer}
        note: {type: string}
        locked: {type: boolean}
        ok: {type: boolean}
        error: {type: string}
