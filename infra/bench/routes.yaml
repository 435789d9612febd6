# Adds the routes that the workloads call to the contract under test, so that any contract will do.
overlay: 1.0.0
info: { title: Benchmark routes, version: "1" }
actions:
  - target: $.paths
    update:
      /bench/items:
        x-internal: false
        get:
          summary: List benchmark items
          x-codemode-shared: true
          parameters:
            - { name: page, in: query, schema: { type: integer, minimum: 1 } }
            - { name: pages, in: query, schema: { type: integer } }
            - { name: copies, in: query, schema: { type: integer } }
          responses: { "200": { description: A page. } }
        post:
          summary: Create a benchmark item
          x-codemode-shared: true
          requestBody:
            content:
              application/json:
                schema:
                  type: object
                  required: [title]
                  properties:
                    title: { type: string, maxLength: 200 }
                    labels: { type: array, items: { type: string } }
                    parts:
                      type: array
                      items:
                        oneOf:
                          - { type: object, required: [kind, text], properties: { kind: { enum: [text] }, text: { type: string } } }
                          - { type: object, required: [kind, url], properties: { kind: { enum: [link] }, url: { type: string } } }
                          - { type: object, required: [kind, size], properties: { kind: { enum: [file] }, size: { type: integer } } }
          responses: { "201": { description: Made. } }
      /bench/items/{id}:
        x-internal: false
        get:
          summary: Get a benchmark item
          x-codemode-shared: true
          parameters:
            - { name: id, in: path, required: true, schema: { type: string } }
          responses: { "200": { description: One. } }
      /bench/records/{id}:
        x-internal: false
        parameters:
          - { name: id, in: path, required: true, schema: { type: integer } }
        get:
          summary: Get a benchmark record
          x-codemode-shared: true
          responses: { "200": { description: One. } }
        patch:
          summary: Update a benchmark record
          x-codemode-shared: true
          requestBody:
            content:
              application/json:
                schema: { type: object, properties: { state: { type: string } } }
          responses: { "200": { description: Updated. } }
      /bench/filtered:
        x-internal: false
        get:
          summary: List benchmark items without their hidden fields
          x-codemode-shared: true
          parameters:
            - { name: page, in: query, schema: { type: integer, minimum: 1 } }
            - { name: copies, in: query, schema: { type: integer } }
          responses:
            "200":
              description: A page.
              content:
                application/json:
                  schema:
                    type: array
                    items:
                      type: object
                      properties:
                        score: { type: integer, x-internal: true }
                        owner: { type: object, properties: { admin: { type: boolean, x-internal: true } } }
